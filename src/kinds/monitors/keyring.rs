//! The two Secrets with cephx keys.

use base64::{Engine, engine::general_purpose::STANDARD};
use k8s_openapi::jiff::Timestamp;
use serde_json::json;

use super::{
    names::{CLUSTER_LABEL, ENTITY_LABEL},
    sources::SECRETS,
};
use crate::{
    object::Key,
    reconcile::{Child, Entropy},
};

pub struct Entity {
    name: &'static str,
    /// The services on which it may do anything.
    services: &'static [&'static str],
}

/// A key's type, by its number in Ceph.
#[derive(Clone, Copy)]
pub enum Cipher {
    Aes = 1,
    Aes256k = 2,
}

pub static MON: Entity = Entity { name: "mon.", services: &["mon"] };
pub static ADMIN: Entity = Entity { name: "client.admin", services: &["mds", "mgr", "mon", "osd"] };

impl Entity {
    pub fn secret_key(&self, cluster: &Key) -> Key {
        Key::new(&cluster.namespace, format!("ceph-{}-{}-keyring", cluster.name, self.label()))
    }

    pub fn secret(&'static self, cluster: &Key, cipher: Cipher, now: Timestamp) -> Child {
        let body = json!({"metadata": {"labels": {CLUSTER_LABEL: cluster.name, ENTITY_LABEL: self.label()}}});
        Child::new(&SECRETS, self.secret_key(cluster), body).generating(
            move |entropy| json!({"stringData": {"keyring": self.keyring(&key(cipher, entropy, now))}}),
        )
    }

    fn label(&self) -> &'static str {
        self.name.trim_end_matches('.')
    }

    fn keyring(&self, key: &str) -> String {
        let mut keyring = format!("[{}]\n\tkey = {key}\n", self.name);
        keyring.extend(self.services.iter().map(|service| format!("\tcaps {service} = \"allow *\"\n")));
        keyring
    }
}

/// Ceph's encoding, all little-endian: the cipher, the time of making, the length, the bytes.
fn key(cipher: Cipher, entropy: Entropy, made: Timestamp) -> String {
    let length: u16 = match cipher {
        Cipher::Aes => 16,
        Cipher::Aes256k => 32,
    };
    let seconds = u32::try_from(made.as_second()).unwrap_or_default();
    let fields: [&[u8]; 5] = [
        &(cipher as u16).to_le_bytes(),
        &seconds.to_le_bytes(),
        &made.subsec_nanosecond().to_le_bytes(),
        &length.to_le_bytes(),
        entropy.get(..length.into()).unwrap_or_default(),
    ];
    STANDARD.encode(fields.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_encoded_as_ceph_does() {
        let secret =
            0x228f_ba7d_e749_ed34_b338_aa00_c3a2_2f9a_u128.to_be_bytes().repeat(2).try_into().unwrap();
        let made = Timestamp::new(1_546_553_005, 75_622).unwrap();
        assert_eq!(key(Cipher::Aes, secret, made), "AQCthi5cZicBABAAIo+6fedJ7TSzOKoAw6Ivmg==");
        assert!(key(Cipher::Aes256k, secret, made).starts_with("AgCthi5cZicBACAAIo+6"));
        assert_eq!(MON.keyring("k"), "[mon.]\n\tkey = k\n\tcaps mon = \"allow *\"\n");
    }
}
