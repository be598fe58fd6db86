// Runs a task, and tells how it goes beside the button that started it.

import { KeyError, useKey } from "./api.js";
import { byId } from "./dom.js";

export class Notice {
  #status; #alert; #unlock; #key; #stop; #retry;
  #running = new AbortController();

  constructor(id, stopButton) {
    const root = byId(id);
    root.append(byId("notice-template").content.cloneNode(true));
    [this.#status, this.#alert, this.#unlock] = root.children;
    this.#key = root.querySelector("input");
    this.#stop = stopButton ?? document.createElement("button");
    this.#stop.onclick = () => {
      this.#stop.previousElementSibling.focus();
      this.cancel("Stopped. What was done is kept.");
    };
    const unlock = () => {
      useKey(this.#key.value);
      this.run(this.#retry);
    };
    root.querySelector("button").onclick = unlock;
    this.#key.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      unlock();
    };
  }

  say(status, error = "") {
    this.#status.textContent = status;
    this.#alert.textContent = error;
    this.#unlock.hidden = true;
  }

  cancel(status = "") {
    this.#running.abort();
    this.#stop.hidden = true;
    this.say(status);
  }

  // A new task takes over from the last. What it returns is its closing word.
  async run(task) {
    this.cancel();
    const { signal } = (this.#running = new AbortController());
    this.#stop.hidden = false;
    try {
      const outcome = await task(signal, (status) => signal.aborted || this.say(status));
      if (!signal.aborted) this.cancel(outcome);
    } catch (error) {
      if (signal.aborted) return;
      this.cancel();
      this.say("", error.message);
      if (error instanceof KeyError) this.#askKey(task);
    }
  }

  #askKey(task) {
    this.#retry = task;
    this.#unlock.hidden = false;
    this.#key.focus();
    this.#key.select();
  }
}
