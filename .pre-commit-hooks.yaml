- id: varsmith-check
  name: varsmith check
  description: Check every stack's values against its module, without asking any service.
  entry: varsmith check --offline
  language: python
  pass_filenames: false
  always_run: true # a file of any name can be a source, and deleting one matters too
