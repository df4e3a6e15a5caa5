- id: stowgate
  name: stowgate check
  description: Judges Ceph storage manifests as Stowgate's admission webhook would.
  entry: stowgate check
  language: rust
  types_or: [yaml, json]
  # A chart's templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # One run, since the files are each other's facts.
  require_serial: true

- id: stowgate-system
  name: stowgate check
  description: The same, with a stowgate that is already installed.
  entry: stowgate check
  language: system
  types_or: [yaml, json]
  exclude: (^|/)templates/
  require_serial: true
