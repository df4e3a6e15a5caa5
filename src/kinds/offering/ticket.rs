//! The onboarding ticket: `base64(payload).base64(signature)`, read as the provider reads it.
//!
//! A ticket is a credential, so no error quotes any of it.

use std::{borrow::Cow, fmt};

use aws_lc_rs::signature::{ParsedPublicKey, RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY as RSA_ANY_SIZE};
use base64::{
    Engine,
    alphabet::STANDARD,
    engine::{GeneralPurpose, general_purpose::PAD},
};
use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::Value;

/// Go's decoder, which tolerates trailing bits.
const BASE64: GeneralPurpose = GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));

pub struct Ticket {
    /// In Unix seconds. The provider reads an absent one as 0.
    pub expires: i64,
    /// Empty before provider 4.18.
    pub role: String,
    payload: Vec<u8>,
    signature: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is not two parts joined by one dot")]
    Parts,
    #[error("has a {0} that is not standard, padded base64")]
    Base64(&'static str),
    #[error("has a payload that is not a JSON object")]
    Payload,
    #[error("has a payload whose {0} is not {1}")]
    Field(&'static str, &'static str),
}

impl Ticket {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let is_part = |part: &str| !part.is_empty() && !part.contains('.');
        let parts =
            text.split_once('.').filter(|(payload, signature)| is_part(payload) && is_part(signature));
        let (payload, signature) = parts.ok_or(Error::Parts)?;
        let payload = decode(payload).ok_or(Error::Base64("payload"))?;
        let signature = decode(signature).ok_or(Error::Base64("signature"))?;

        let (mut expires, mut role) = (0, String::new());
        for (name, value) in
            fields(&payload).ok_or(Error::Payload)?.into_iter().filter(|(_, value)| !value.is_null())
        {
            let text = |field| value.as_str().ok_or(Error::Field(field, "a string"));
            match name.to_ascii_lowercase().as_str() {
                "id" => drop(text("id")?),
                "storagecluster" => drop(text("storageCluster")?),
                "subjectrole" => text("subjectRole")?.clone_into(&mut role),
                "expirationdate" => {
                    let seconds = value
                        .as_str()
                        .filter(|text| !text.starts_with('+'))
                        .and_then(|text| text.parse().ok());
                    expires = seconds.ok_or(Error::Field("expirationDate", "a string of Unix seconds"))?;
                }
                "storagequotaingib" if !value.is_u64() => {
                    return Err(Error::Field("storageQuotaInGiB", "a whole number"));
                }
                _ => {}
            }
        }
        Ok(Self { expires, role, payload, signature })
    }

    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        key.0.verify_sig(&self.payload, &self.signature).is_ok()
    }
}

/// Line breaks are skipped wherever they stand.
fn decode(text: &str) -> Option<Vec<u8>> {
    let joined = match memchr::memchr2(b'\r', b'\n', text.as_bytes()) {
        Some(_) => Cow::Owned(text.replace(['\r', '\n'], "")),
        None => Cow::Borrowed(text),
    };
    BASE64.decode(&*joined).ok()
}

/// In the order written, since the last of several spellings of a key wins.
fn fields(json: &[u8]) -> Option<Vec<(String, Value)>> {
    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Vec<(String, Value)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    let mut deserializer = serde_json::Deserializer::from_slice(json);
    let fields = deserializer.deserialize_map(InOrder).ok()?;
    deserializer.end().ok().map(|()| fields)
}

#[derive(Clone)]
pub struct PublicKey(ParsedPublicKey);

#[derive(Debug, thiserror::Error)]
#[error("it holds no RSA public key in PEM")]
pub struct NotAKey;

impl PublicKey {
    /// Providers label SubjectPublicKeyInfo and PKCS#1 alike, so the label is not read.
    pub fn parse(pem: &str) -> Result<Self, NotAKey> {
        let lines = pem.trim_start_matches('\u{feff}').lines().map(str::trim);
        let der =
            decode(&lines.filter(|line| !line.starts_with("-----")).collect::<String>()).ok_or(NotAKey)?;
        ParsedPublicKey::new(&RSA_ANY_SIZE, der).map(Self).map_err(|_| NotAKey)
    }
}

#[cfg(test)]
pub mod tests {
    use std::sync::LazyLock;

    use aws_lc_rs::{
        encoding::AsDer,
        rand::SystemRandom,
        rsa::{KeyPair, KeySize},
        signature::{KeyPair as _, RSA_PKCS1_SHA256},
    };

    use super::*;

    static PROVIDER: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

    pub fn signed(payload: &str) -> String {
        let mut signature = vec![0; PROVIDER.public_modulus_len()];
        PROVIDER.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), payload.as_bytes(), &mut signature).unwrap();
        format!("{}.{}", BASE64.encode(payload), BASE64.encode(signature))
    }

    pub fn provider_key() -> PublicKey {
        PublicKey::parse(&BASE64.encode(PROVIDER.public_key())).unwrap()
    }

    fn expiry(payload: &str) -> Result<i64, Error> {
        Ticket::parse(&format!("{}.c2ln", BASE64.encode(payload))).map(|ticket| ticket.expires)
    }

    #[test]
    fn the_payload_is_read_as_go_reads_it() {
        for (payload, expected) in [
            (r#"{"id":"a","expirationDate":"5","other":[1],"storageQuotaInGiB":1}"#, 5),
            (r#"{"expirationDate":"5","EXPIRATIONDATE":"-6"}"#, -6),
            (r#"{"expirationDate":null}"#, 0),
            ("{}", 0),
        ] {
            assert_eq!(expiry(payload), Ok(expected), "{payload}");
        }
        for date in ["5", r#""+1""#, r#""1.5""#, r#""""#, r#""9223372036854775808""#] {
            let error = Error::Field("expirationDate", "a string of Unix seconds");
            assert_eq!(expiry(&format!(r#"{{"expirationDate":{date}}}"#)), Err(error), "{date}");
        }
        assert_eq!(expiry(r#"{"id":1}"#), Err(Error::Field("id", "a string")));
        assert_eq!(
            expiry(r#"{"storageQuotaInGiB":-1}"#),
            Err(Error::Field("storageQuotaInGiB", "a whole number"))
        );
        ["[]", "{", "{} x"].into_iter().for_each(|payload| assert_eq!(expiry(payload), Err(Error::Payload)));
    }

    #[test]
    fn base64_is_read_as_go_reads_it() {
        for (text, error) in [
            ("e30=.c2ln", None),
            ("e3\r\n1=.c2\nln", None),
            ("e30=", Some(Error::Parts)),
            ("e30=.", Some(Error::Parts)),
            ("e30=.e30=.c2ln", Some(Error::Parts)),
            ("e30.c2ln", Some(Error::Base64("payload"))),
            ("e30=.c2 ln", Some(Error::Base64("signature"))),
            ("e30=.c-_n", Some(Error::Base64("signature"))),
        ] {
            assert_eq!(Ticket::parse(text).err(), error, "{text}");
        }
    }

    #[test]
    fn a_signature_verifies_under_either_form_of_the_key() {
        let genuine = signed("{}");
        let forged = genuine.replacen("e30=", "eyB9", 1);
        for der in [PROVIDER.public_key().as_ref(), PROVIDER.public_key().as_der().unwrap().as_ref()] {
            let pem = format!(
                "-----BEGIN PUBLIC KEY-----\r\n{}\r\n-----END PUBLIC KEY-----\r\n",
                BASE64.encode(der)
            );
            let key = PublicKey::parse(&pem).unwrap();
            assert!(Ticket::parse(&genuine).unwrap().is_signed_by(&key));
            assert!(!Ticket::parse(&forged).unwrap().is_signed_by(&key));
        }
        assert!(PublicKey::parse("c2ln").is_err());
    }
}
