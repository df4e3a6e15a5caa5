//! What the administrator decides for every offering.

use super::{release::Release, ticket::PublicKey};
use crate::{settings::Settings, syntax::image::Image};

const DEFAULT_CATALOG: &str = "registry.redhat.io/redhat/redhat-operator-index";

#[derive(Clone, Default, clap::Args)]
#[group(id = "offering")]
pub struct Options {
    /// The provider's RSA public key, in PEM. With it, tickets' signatures are verified too
    #[arg(long, env = "STOWGATE_TICKET_PUBLIC_KEY", value_name = "FILE", value_parser = read_key)]
    pub(super) ticket_public_key: Option<PublicKey>,

    /// The catalog of the client operator. Without a tag or digest it gets the release's, as in
    /// v4.16 [default: registry.redhat.io/redhat/redhat-operator-index]
    // Never a field of the offering: OLM installs from a catalog with every right.
    #[arg(long, env = "STOWGATE_OFFERING_CATALOG_IMAGE", value_name = "IMAGE", value_parser = read_image)]
    pub(super) offering_catalog_image: Option<String>,
}

#[cfg(test)]
impl Options {
    /// With the public half of the key that signed the ticket in the example of `ticket-signature`.
    pub fn with_example_key() -> Self {
        const KEY: &str = "\
            MIGfMA0GCSqGSIb3DQEBAQUAA4GNADCBiQKBgQC8rHO4EOJMBAcIhC2bFqoQ3ZHZ6nDgJUP31O280wtvLl8ji9tfdAsNAcvGLB3K8\
            KWA37Fc6iUUfyK8Z+8JUUKZgruGMWRy+iGjMGHvBNQirXejog0As0SrEvn80Z2teCzQ3+UMC/68XB86CLFJxycnZtgSoRX4m9qOeu\
            5UN6s/wwIDAQAB";
        Self { ticket_public_key: Some(PublicKey::parse(KEY).unwrap()), ..Self::default() }
    }
}

pub fn catalog_image(release: Release, settings: &Settings) -> String {
    let chosen = settings.get::<Options>().and_then(|options| options.offering_catalog_image.as_deref());
    let image = chosen.unwrap_or(DEFAULT_CATALOG);
    match Image::parse(image) {
        Ok(Image { tag: None, digest: None, .. }) => format!("{image}:v{release}"),
        _ => image.to_owned(),
    }
}

fn read_key(path: &str) -> anyhow::Result<PublicKey> {
    Ok(PublicKey::parse(&std::fs::read_to_string(path)?)?)
}

fn read_image(image: &str) -> Result<String, String> {
    Image::parse(image).map(|_| image.to_owned()).map_err(|error| format!("it {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unpinned_catalog_follows_the_release() {
        let digest = format!("mirror/index@sha256:{}", "a".repeat(64));
        for (chosen, expected) in [
            ("mirror:5000/index", "mirror:5000/index:v4.12"),
            ("mirror/index:a", "mirror/index:a"),
            (&digest, &digest),
        ] {
            let options = Options { offering_catalog_image: Some(chosen.into()), ..Options::default() };
            assert_eq!(catalog_image(Release::FIRST, &Settings::default().with(options)), expected);
        }
    }
}
