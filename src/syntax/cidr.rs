//! An address range, such as `10.0.0.0/24`. As in Go, host bits may be set.

use std::net::IpAddr;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("has no prefix length")]
    NoPrefix,
    #[error("does not begin with an IP address")]
    Address,
    #[error("has a prefix length that is not 0 to {0}")]
    Prefix(u8),
}

/// The address and the prefix length.
pub fn parse(text: &str) -> Result<(IpAddr, u8), Error> {
    let (address, prefix) = text.split_once('/').ok_or(Error::NoPrefix)?;
    let address: IpAddr = address.parse().map_err(|_| Error::Address)?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    match prefix.parse() {
        Ok(length) if length <= longest && !prefix.starts_with('+') => Ok((address, length)),
        _ => Err(Error::Prefix(longest)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_reads() {
        for (text, expected) in [
            ("10.0.0.7/24", Ok(24)),
            ("0.0.0.0/0", Ok(0)),
            ("10.0.0.0/032", Ok(32)),
            ("fd00::/128", Ok(128)),
            ("10.0.0.0/33", Err(Error::Prefix(32))),
            ("10.0.0.0/+8", Err(Error::Prefix(32))),
            ("fd00::/129", Err(Error::Prefix(128))),
            ("10.0.0/8", Err(Error::Address)),
            ("010.0.0.0/8", Err(Error::Address)),
            ("10.0.0.0", Err(Error::NoPrefix)),
        ] {
            assert_eq!(parse(text).map(|(_, length)| length), expected, "{text}");
        }
    }
}
