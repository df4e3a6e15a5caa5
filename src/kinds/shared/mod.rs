//! Fields that several families have, and the rules for them.

pub mod cluster;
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
