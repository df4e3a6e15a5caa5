# From CRDs, each with its `minor`, to rows of `LEVEL...: NAME:SHAPE@FIRST-LAST...`. Levels that are alike share a row.
# The shape is left out where it has changed, and the range where every minor has the field.

# Kubernetes' own types, which the API server judges better.
def is_opaque: IN("metadata", "placement", "preparePlacement", "probe", "resources", "volumeSource",
  "dataSource", "dataSourceRef", "selector");

# The first letter of a type, behind `[` for a list of it and `{` for a map of it.
def shape:
  if .["x-kubernetes-int-or-string"] or (.type | not) then "?"
  elif .type == "array" then "[" + (.items | shape)
  elif (.additionalProperties | type) == "object" then "{" + (.additionalProperties | shape)
  else .type[:1] end;

def levels($level):
  (.items // .) | select(.properties)
  | {level: $level, names: (.properties | keys), shapes: (.properties | map_values(shape))},
    (.properties | to_entries[] | select(.key | is_opaque | not) | .key as $name | .value | levels("\($level).\($name)"));

# Maps that take any key, with those that people put a level too high.
def open_maps:
  ["databaseSizeMB", "deviceClass", "initialWeight", "metadataDevice", "osdsPerDevice", "walSizeMB"] as $osd
  | (select(.names | index("replicated")) | {level: "\(.level).parameters", names: ["*", "bulk", "compression_algorithm",
      "min_size", "pg_autoscale_mode", "pg_num", "pg_num_min", "target_size_ratio"]}),
    (select(.names | index("deviceFilter")) | {level: "\(.level).config", names: (["*", "encryptedDevice"] + $osd)}),
    (select(.names | index("fullpath")) | {level: "\(.level).config", names: (["*"] + $osd)});

def field($all):
  (map(.shape) | unique) as $shapes | (map(.minor) | [min, max]) as $range
  | .[0].name
    + (if ($shapes | length) == 1 and $shapes[0] then ":\($shapes[0])" else "" end)
    + (if $range == $all or ($shapes[0] | not) then "" else "@\($range[0])-\($range[1])" end);

(map(.minor) | [min, max]) as $all
| [
  .[] | select(.spec.group == "ceph.rook.io") | .spec.names.kind as $kind | .minor as $minor
  | select($kind | IN("CephCOSIDriver", "CephNVMeOFGateway", "CephObjectStoreAccount") | not)
  | .spec.versions[].schema.openAPIV3Schema.properties.spec | levels($kind) | ., open_maps
  | .level as $level | .shapes as $shapes | .names[] | {$level, name: ., shape: $shapes[.]?, $minor}
]
| group_by(.level) | map({level: .[0].level, names: (group_by(.name) | map(field($all)) | join(" "))})
| group_by(.names) | map("\(map(.level) | join(" ")): \(.[0].names)") | sort[]
