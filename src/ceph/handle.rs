//! The handles that ceph-csi gives to its volumes and snapshots.

const UUID_LENGTH: usize = 36;

/// As in `0001-0009-rook-ceph-0000000000000002-<uuid>`. The first two parts are a version and the id's length.
#[derive(Debug, PartialEq)]
pub struct Handle<'a> {
    pub cluster_id: &'a str,
    /// Ceph's number for the pool or the filesystem.
    pub location: u64,
}

impl<'a> Handle<'a> {
    pub fn parse(handle: &'a str) -> Option<Self> {
        let (length, rest) = handle.strip_prefix("0001-")?.split_once('-')?;
        let (cluster_id, rest) = rest.split_at_checked(usize::from_str_radix(length, 16).ok()?)?;
        let (location, _) = rest.strip_prefix('-')?.split_once('-')?;
        Some(Self { cluster_id, location: u64::from_str_radix(location, 16).ok()? })
    }
}

/// Whether ceph-csi can decode it, for which its length has to be exact.
pub fn is_made(handle: &str) -> bool {
    const WITHOUT_CLUSTER_ID: usize = 28 + UUID_LENGTH;
    let number = |at| usize::from_str_radix(handle.get(at)?, 16).ok();
    number(0..4).and(number(5..9)).is_some_and(|length| handle.len() == WITHOUT_CLUSTER_ID + length)
}

/// What two handles of one image have in common. A static volume's is the image's name, `csi-vol-<uuid>`.
pub fn id_in(handle: &str) -> &str {
    let is_made = Handle::parse(handle).is_some() || handle.starts_with("csi-vol-");
    match handle.len().checked_sub(UUID_LENGTH).and_then(|start| handle.get(start..)) {
        Some(uuid) if is_made => uuid,
        _ => handle,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "0b9f6d1e-5a0c-4f5e-9d57-3c1f2a7e8b64";

    #[test]
    fn a_handle_tells_where_its_data_is() {
        let handle = format!("0001-0009-rook-ceph-000000000000001a-{UUID}");
        assert_eq!(Handle::parse(&handle), Some(Handle { cluster_id: "rook-ceph", location: 26 }));
        assert_eq!([id_in(&handle), id_in(&format!("csi-vol-{UUID}")), id_in("site")], [UUID, UUID, "site"]);
        assert_eq!([&handle, &format!("{handle}-shared"), "site"].map(is_made), [true, false, false]);
        for other in ["", "site", "0001-ffff-a-1-b", "0001-0001-é-1-b", "0001-0001-a-x-b"] {
            assert_eq!(Handle::parse(other), None, "{other}");
        }
    }
}
