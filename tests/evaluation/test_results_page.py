import runpy
import shutil
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "results.py"


def test_only_the_marked_tables_change(review_folder, tmp_path):
    yelp = shutil.copytree(review_folder, tmp_path / "yelp")
    for folder in ("yelp/published", "run/eval/raw"):
        (tmp_path / folder).mkdir(parents=True)
    for style in ("negative", "positive"):
        shutil.copy(yelp / f"test.{style}.txt", yelp / f"published/idle.{style}.txt")
        shutil.copy(yelp / f"reference.{style}.0.txt", tmp_path / f"run/eval/outputs.{style}.txt")
        shutil.copy(yelp / f"test.{style}.txt", tmp_path / f"run/eval/raw/outputs.{style}.txt")
    page = tmp_path / "results.md"
    page.write_text("Before.\n<!-- generated: yelp -->\nstale\n<!-- end: yelp -->\nAfter.\n")
    main = runpy.run_path(str(SCRIPT))["main"]
    arguments = ["--data", str(tmp_path), "--page", str(page), "--run", f"ours={tmp_path}/run"]

    main(arguments)
    text = page.read_text(encoding="utf-8")
    assert text.startswith("Before.\n") and text.endswith("After.\n") and "stale" not in text
    assert "| ours | 100.0 " in text and "| idle | 0.0 " in text
    assert "| ours (raw) | 0.0 " in text
    main(arguments)
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, "--run", f"idle={tmp_path}/run"])
    assert page.read_text(encoding="utf-8") == text
