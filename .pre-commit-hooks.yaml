# Both judge the whole repository, since a file may be a patch or a layer of values, and against HEAD,
# since some edits are wrong only as edits.
- id: stowgate
  name: stowgate check
  description: Judges Ceph storage manifests as Stowgate's admission webhook would.
  entry: stowgate check . --since HEAD
  language: rust
  pass_filenames: false
  # A deleted file is a change too.
  always_run: true
  # pre-commit would hide the warnings of a hook that passes.
  verbose: true

- id: stowgate-system
  name: stowgate check
  description: The same, with a stowgate that is already installed.
  entry: stowgate check . --since HEAD
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
