//! Fields that several families have, and the rules for them.

pub mod cluster;
pub mod image;
pub mod placement;
pub mod pod;
pub mod resources;
pub mod unreconciled;
pub mod upstream;

crate::policy::rules! {
    /// Stowgate is not told to reconcile this kind, and its upstream operator is not seen to do so.
    ///
    /// The object is stored, and nothing comes of it. Add its family to the chart's value `reconcile`, or
    /// install the upstream operator. Stowgate knows that operator by its Deployment, so turn this rule off
    /// if yours has another name or runs outside the cluster. An audit also reports a COSI driver that
    /// Stowgate made and no longer looks after. `stowgate check` never reports this.
    UNRECONCILED = Warn "object-unreconciled" on Cluster;

    /// An image reference cannot be parsed.
    ///
    /// The kubelet would leave the pod in `InvalidImageName`. Write it as `registry/repository:tag`.
    IMAGE_FORMAT = Deny "image-format";

    /// An image has no tag, or the tag `latest`.
    ///
    /// Any restart may then pull a different version. Pin a version or a digest.
    IMAGE_UNPINNED = Warn "image-unpinned";

    /// A resource request or limit is malformed or negative.
    ///
    /// The API server would refuse the workload that carries it. Write a quantity such as `500m` or `512Mi`.
    RESOURCES_QUANTITY = Deny "resources-quantity";

    /// A resource limit is below its request.
    ///
    /// The API server would refuse the workload that carries it. Raise the limit or lower the request.
    RESOURCES_LIMIT_BELOW_REQUEST = Deny "resources-limit-below-request";

    /// A memory request or limit is below a mebibyte, so its unit is probably wrong.
    ///
    /// The suffix `m` means thousandths of a byte, and a bare number means bytes. No container starts under
    /// such a limit. Write it in `Mi` or `Gi`.
    RESOURCES_MEMORY = Warn "resources-memory-unit";

    /// A resource has a name that containers cannot use, or lacks the limit that it needs.
    ///
    /// Besides `cpu`, `memory`, `ephemeral-storage` and `hugepages-*`, a name needs a domain, as in
    /// `example.com/nic`. A request for such a resource or for huge pages needs an equal limit. Otherwise the
    /// API server would refuse the workload.
    RESOURCES_NAME = Deny "resources-name";

    /// A container's `resources` has `claims`.
    ///
    /// Its pod declares no resource claims, so the API server would refuse the workload. Remove them.
    RESOURCES_CLAIMS = Deny "resources-claims";

    /// A toleration contradicts itself, or has a key, value or effect that no taint can have.
    ///
    /// The API server would refuse the workload that carries it. An unknown operator only warns,
    /// since Kubernetes adds new ones.
    PLACEMENT_TOLERATION = Deny "placement-toleration";

    /// An affinity term is incomplete or out of range.
    ///
    /// The API server would refuse the workload that carries it.
    PLACEMENT_AFFINITY = Deny "placement-affinity";

    /// A topology spread constraint is incomplete, repeated or out of range.
    ///
    /// The API server would refuse the workload that carries it.
    PLACEMENT_SPREAD = Deny "placement-spread";

    /// `dataDirHostPath` is a directory that Rook uses itself.
    ///
    /// Rook refuses `/etc/ceph`, `/rook` and `/var/log/ceph`, says so only in its log, and builds nothing. A
    /// directory below one of them only warns. Use one such as `/var/lib/rook`.
    DATA_DIR_RESERVED = Deny "data-dir-reserved";

    /// The number of monitors is even.
    ///
    /// A quorum is a majority, so four monitors survive only one failure, as three do. Use an odd number.
    MON_COUNT_EVEN = Warn "mon-count-even";

    /// Nodes are listed while `useAllNodes` is true.
    ///
    /// Rook ignores the list and takes disks on every node. Set `useAllNodes` to false. On a CephCluster this
    /// is a warning. A Fleet is denied, because its chart would then take every empty disk on every node.
    STORAGE_NODES_IGNORED = Deny "storage-nodes-ignored";

    /// A cluster's `storage` selects no node and has no device set.
    ///
    /// The cluster comes up without OSDs, so it can store nothing. List `nodes`, set `useAllNodes`, or add
    /// `storageClassDeviceSets`.
    STORAGE_NO_NODES = Warn "storage-no-nodes";
}
