use serde_json::json;

use super::{edits, values};
use crate::{
    ceph::CLUSTERS,
    kinds::rook::FAMILY,
    testing::{Fixture, volumes::yaml},
};

/// For each row in turn, a spec that draws it, and the nearest one that does not.
const VALUES: &[[&str; 2]] = &[
    [
        "storage: {devices: [{name: a}], deviceFilter: b}",
        "storage: {deviceFilter: b, nodes: [{name: a, devices: [{name: a}]}]}",
    ],
    ["storage: {deviceFilter: a, devicePathFilter: b}", "storage: {deviceFilter: '', devicePathFilter: b}"],
    ["storage: {config: {encryptedDevice: 'True'}}", "storage: {config: {encryptedDevice: 'true'}}"],
    ["storage: {config: {databaseSizeMB: 10G}}", "storage: {config: {databaseSizeMB: '10240'}}"],
    ["storage: {volumeClaimTemplates: [{}]}", "storage: {volumeClaimTemplates: []}"],
    [
        "storage: {storageClassDeviceSets: [{config: {a: b}}]}",
        "storage: {storageClassDeviceSets: [{config: {}}]}",
    ],
    [
        "storage: {storageClassDeviceSets: [{name: Set_1}]}",
        "storage: {storageClassDeviceSets: [{name: set.1}]}",
    ],
    [
        "storage: {storageClassDeviceSets: [{volumeClaimTemplates: [{spec: {storageClassName: a}}]}]}",
        "storage: {storageClassDeviceSets: [{volumeClaimTemplates: [{spec: {storageClassName: a, accessModes: [b], resources: {c: d}}}]}]}",
    ],
    [
        "security: {keyRotation: {enabled: true}}",
        "security: {keyRotation: {enabled: true}}, storage: {storageClassDeviceSets: [{encrypted: true}]}",
    ],
    [
        "security: {kms: {connectionDetails: {a: b}}}, storage: {config: {encryptedDevice: 'true'}}",
        "security: {kms: {connectionDetails: {a: b}}}",
    ],
    ["security: {keyRotation: {schedule: weekly}}", "security: {keyRotation: {schedule: '0 0 * * 0'}}"],
    [
        "security: {keyRotation: {enabled: true}, kms: {connectionDetails: {KMS_PROVIDER: kmip}}}",
        "security: {kms: {connectionDetails: {KMS_PROVIDER: kmip}}}",
    ],
    [
        "network: {provider: host, selectors: {public: a}}",
        "network: {provider: multus, selectors: {public: a}}",
    ],
    ["network: {selectors: {private: a}}", "network: {selectors: {cluster: a}}"],
    [
        "healthCheck: {livenessProbe: {mds: {disabled: true}}}",
        "healthCheck: {livenessProbe: {osd: {disabled: true}}}",
    ],
    [
        "healthCheck: {daemonHealth: {mon: {timeout: '600'}}}",
        "healthCheck: {daemonHealth: {mon: {timeout: '0'}}}",
    ],
    ["disruptionManagement: {pgHealthyRegex: '('}", "disruptionManagement: {pgHealthyRegex: '^active'}"],
    ["quotas: {maxSize: 500m}", "quotas: {maxSize: '0'}"],
    ["quotas: {maxSize: 1Pi}", "quotas: {maxSize: 5Ti}"],
    ["quotas: {maxSize: 10}", "quotas: {maxSize: -1}"],
    ["mirroring: {snapshotSchedules: [{interval: 1w}]}", "mirroring: {snapshotSchedules: [{interval: 7d}]}"],
    ["mirroring: {mode: image}", ""],
    [
        "mirroring: {snapshotRetention: [{path: /}]}",
        "mirroring: {snapshotRetention: [{path: /}], snapshotSchedules: [{}]}",
    ],
    [
        "mirroring: {enabled: true, snapshotSchedules: [{path: /}]}",
        "mirroring: {enabled: true, snapshotSchedules: [{path: /, interval: 1h}]}",
    ],
    ["gateway: {readAffinity: {type: localize}}", "gateway: {}"],
    [
        "protocols: {s3: {enabled: true}, swift: {urlPrefix: /}}",
        "protocols: {s3: {enabled: true}, swift: {urlPrefix: swift}}",
    ],
    ["gateway: {port: 443, externalRgwEndpoints: [{}]}", "gateway: {port: 443}"],
    [
        "gateway: {port: 80}, hosting: {advertiseEndpoint: {dnsName: rook-ceph-rgw-a.rook.svc, port: 80, useTls: true}}",
        "gateway: {port: 80}, hosting: {advertiseEndpoint: {dnsName: s3.example.com, port: 443, useTls: true}}",
    ],
    ["", "store: a"],
    ["keys: [{accessKeyRef: {name: a}}]", "keys: [{accessKeyRef: {name: a}, secretKeyRef: {name: a}}]"],
    ["name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "name: a"],
    ["name: a.b", "name: a-b"],
    ["server: {active: 0}", "server: {active: 1}"],
    ["security: {sssd: {}}", "security: {sssd: {sidecar: {}}}"],
    ["filter: {tagFilters: [{}]}", "filter: {keyFilters: [{}]}"],
    ["dataPool: {failureDomain: host}", ""],
    [
        "dataPool: {failureDomain: host}, sharedPools: {dataPoolName: a}",
        "dataPool: {replicated: {size: 0}}, sharedPools: {dataPoolName: a}",
    ],
    [
        "metadataPool: {failureDomain: host}, sharedPools: {metadataPoolName: a}",
        "sharedPools: {metadataPoolName: a}",
    ],
    ["storage: {config: {databaseSizeMB: '512'}}", "storage: {config: {databaseSizeMB: '1024'}}"],
    ["zone: {name: a}, sharedPools: {dataPoolName: a}", "sharedPools: {dataPoolName: a}"],
    ["accountRef: {name: a}, displayName: A B", "displayName: A B"],
    ["realm: ''", "realm: a"],
    ["zoneGroup: ''", "zoneGroup: a"],
    ["name: a.b", "name: a-b"],
    ["ports: {ioPort: 5500}", "ports: {ioPort: 5500, gatewayPort: 4420}"],
];

/// The same for edits: a spec with `X` in it, its former value, a new one that draws the row, and one that does not.
const EDITS: &[[&str; 4]] = &[
    ["storage: {storageClassDeviceSets: [{name: a, count: X}]}", "3", "2", "4"],
    [
        "storage: {storageClassDeviceSets: [{volumeClaimTemplates: [{spec: {resources: {requests: {storage: X}}}}]}]}",
        "1Ti",
        "500Gi",
        "1024Gi",
    ],
    [
        "storage: {storageClassDeviceSets: [X]}",
        "{name: a, volumeClaimTemplates: [{spec: {storageClassName: a}}]}",
        "{name: a, volumeClaimTemplates: [{}]}",
        "{name: b}",
    ],
    ["storage: {config: X}", "null", "{encryptedDevice: 'true'}", "{encryptedDevice: 'false'}"],
    ["storage: {config: {osdsPerDevice: X}}", "null", "'2'", "'1'"],
    [
        "storage: {nodes: [X]}",
        "{name: a}",
        "{name: a, config: {metadataDevice: b}}",
        "{name: b, config: {metadataDevice: b}}",
    ],
    ["storage: {config: {deviceClass: X}}", "hdd", "ssd", "null"],
    ["storage: {allowDeviceClassUpdate: true, config: {deviceClass: X}}", "hdd", "ssd", "null"],
    ["mon: {zones: X}", "null", "[{name: a}]", "[]"],
    ["network: {ipFamily: X}", "null", "IPv6", "IPv4"],
    ["keys: X", "[{a: 1}, {a: 2}]", "null", "[{a: 1}]"],
    [
        "sharedPools: {poolPlacements: [X]}",
        "{name: a, dataPoolName: a}",
        "{name: a, dataPoolName: b}",
        "{name: b, dataPoolName: b}",
    ],
    [
        "sharedPools: {poolPlacements: [X]}",
        "{name: a, dataPoolName: a}",
        "{name: a, dataPoolName: b}",
        "{name: b, dataPoolName: b}",
    ],
];

fn draws<When>(row: &super::Row<When>, spec: &str, old: Option<&str>) -> bool {
    let cluster = "metadata: {namespace: rook}, spec: {cephVersion: {image: 'ceph:v19'}}, status: {ceph: {capacity: {bytesTotal: 1000000000000}}}";
    let object = |spec| {
        let spec = yaml(spec);
        json!({"metadata": {"namespace": "rook", "name": spec.get("name").unwrap_or(&json!("a"))}, "spec": spec})
    };
    let policy = FAMILY.all_policies().find(|policy| policy.resource() == row.resource).unwrap();
    let verdict =
        Fixture::cluster().with(&CLUSTERS, [yaml(cluster)]).verdict(policy, object(spec), old.map(object));
    verdict.findings.iter().any(|it| it.rule.id == row.rule.id && it.message.problem == row.problem)
}

#[test]
fn each_row_tells_its_fault_from_the_nearest_sound_spec() {
    assert_eq!((values::ROWS.len(), edits::ROWS.len()), (VALUES.len(), EDITS.len()));
    for (row, specs) in values::ROWS.iter().zip(VALUES) {
        assert_eq!(specs.map(|spec| draws(row, spec, None)), [true, false], "{specs:?}");
    }
    for (row, [spec, was, wrong, right]) in edits::ROWS.iter().zip(EDITS) {
        let drawn =
            [wrong, right].map(|it| draws(row, &spec.replace('X', it), Some(&spec.replace('X', was))));
        assert_eq!(drawn, [true, false], "{spec}");
    }
}
