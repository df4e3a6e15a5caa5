# From CRDs to rows of `LEVEL...: NAME...`. Levels with the same names share a row.

# Kubernetes' own types, which the API server judges better.
def is_opaque: IN("metadata", "placement", "preparePlacement", "probe", "resources", "volumeSource",
  "dataSource", "dataSourceRef", "selector");

def levels($level):
  (.items // .) | select(.properties)
  | {level: $level, names: (.properties | keys)},
    (.properties | to_entries[] | select(.key | is_opaque | not) | .key as $name | .value | levels("\($level).\($name)"));

# Maps that take any key, with those that people put a level too high.
def open_maps:
  ["databaseSizeMB", "deviceClass", "initialWeight", "metadataDevice", "osdsPerDevice", "walSizeMB"] as $osd
  | (select(.names | index("replicated")) | {level: "\(.level).parameters", names: ["*", "bulk", "compression_algorithm",
      "min_size", "pg_autoscale_mode", "pg_num", "pg_num_min", "target_size_ratio"]}),
    (select(.names | index("deviceFilter")) | {level: "\(.level).config", names: (["*", "encryptedDevice"] + $osd)}),
    (select(.names | index("fullpath")) | {level: "\(.level).config", names: (["*"] + $osd)});

[
  .[] | select(.spec.group == "ceph.rook.io") | .spec.names.kind as $kind
  | select($kind | IN("CephCOSIDriver", "CephNVMeOFGateway", "CephObjectStoreAccount") | not)
  | .spec.versions[].schema.openAPIV3Schema.properties.spec | levels($kind) | ., open_maps
]
| group_by(.level) | map({level: .[0].level, names: (map(.names[]) | unique | join(" "))})
| group_by(.names) | map("\(map(.level) | join(" ")): \(.[0].names)") | sort[]
