- id: stx-lint
  name: stx lint
  description: Reports the sentences of documents that are outside a style.
  entry: stx lint
  args: [tone, --style, formal]
  language: python
  files: (?i)\.(md|markdown|mdown|mdx|html?|xhtml|eml)$
  require_serial: true  # each process would load the model
