//! A gRPC target, as far as gRPC-Go can dial it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Debug, PartialEq, Eq)]
pub struct Endpoint<'a> {
    pub host: Host<'a>,
    pub port: u16,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Host<'a> {
    Name(&'a str),
    Address(IpAddr),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("has a scheme")]
    Scheme,
    #[error("has a scheme and no port")]
    SchemeAndNoPort,
    #[error("has a path")]
    Path,
    #[error("has no host")]
    NoHost,
    #[error("has no port")]
    NoPort,
    #[error("has a port that is not a number from 1 to 65535")]
    Port,
    #[error("has an IPv6 address without brackets")]
    BareIpv6,
    #[error("has a host that is neither a DNS name nor an IP address")]
    Host,
}

impl<'a> Endpoint<'a> {
    pub fn parse(target: &'a str) -> Result<Self, Error> {
        if let Some(address) = target.strip_prefix("dns:///") {
            return Self::host_and_port(address, Some(443));
        }
        if let Some(address) = target.strip_prefix("passthrough:///") {
            return Self::host_and_port(address, None);
        }
        match target.split_once("://") {
            None => Self::host_and_port(target, None),
            Some((_, rest)) => match Self::host_and_port(rest.trim_matches('/'), None) {
                Err(Error::NoPort) => Err(Error::SchemeAndNoPort),
                _ => Err(Error::Scheme),
            },
        }
    }

    fn host_and_port(address: &'a str, default_port: Option<u16>) -> Result<Self, Error> {
        if address.contains('/') {
            return Err(Error::Path);
        }
        let (host, port) = match address.rsplit_once(':') {
            Some((host, port)) if !address.ends_with(']') => (host, Some(port)),
            _ => (address, None),
        };
        let host = Host::parse(host)?;
        let port = match port {
            None | Some("") => default_port.filter(|_| port.is_none()).ok_or(Error::NoPort)?,
            Some(port) if port.starts_with('+') => return Err(Error::Port),
            Some(port) => port.parse().ok().filter(|port| *port > 0).ok_or(Error::Port)?,
        };
        Ok(Self { host, port })
    }

    /// Whether it leads back to whoever dials it.
    pub fn is_local(&self) -> bool {
        match self.host {
            Host::Name(name) => name.eq_ignore_ascii_case("localhost"),
            Host::Address(address) => address.is_loopback() || address.is_unspecified(),
        }
    }
}

impl<'a> Host<'a> {
    fn parse(host: &'a str) -> Result<Self, Error> {
        if host.is_empty() {
            return Err(Error::NoHost);
        }
        if let Some(inner) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let without_zone = inner.split_once('%').map_or(inner, |(address, _)| address);
            let address: Ipv6Addr = without_zone.parse().map_err(|_| Error::Host)?;
            return Ok(Self::Address(address.into()));
        }
        if host.matches(':').count() > 1 || host.ends_with(':') {
            return Err(Error::BareIpv6);
        }
        if host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            let address: Ipv4Addr = host.parse().map_err(|_| Error::Host)?;
            return Ok(Self::Address(address.into()));
        }
        let name = host.strip_suffix('.').unwrap_or(host);
        let is_name = name.len() <= 253 && name.split('.').all(is_resolvable_label);
        is_name.then_some(Self::Name(name)).ok_or(Error::Host)
    }
}

/// Resolvers take capitals and underscores, unlike Kubernetes in its own names.
fn is_resolvable_label(label: &str) -> bool {
    (1..=63).contains(&label.len())
        && !label.starts_with('-')
        && !label.ends_with('-')
        && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_grpc_dials() {
        for (target, port) in [
            ("10.0.0.5:31659", 31659),
            ("Provider_1.example.com.:1", 1),
            ("ocs-provider-server.openshift-storage.svc:50051", 50051),
            ("[fd00::1]:65535", 65535),
            ("dns:///provider:50051", 50051),
            ("dns:///provider", 443),
            ("dns:///[fd00::1]", 443),
            ("passthrough:///10.0.0.5:50051", 50051),
        ] {
            assert_eq!(Endpoint::parse(target).map(|endpoint| endpoint.port), Ok(port), "{target}");
        }
    }

    #[test]
    fn names_what_is_wrong_with_the_rest() {
        for (target, error) in [
            ("provider", Error::NoPort),
            ("provider:", Error::NoPort),
            ("[fd00::1]", Error::NoPort),
            ("passthrough:///provider", Error::NoPort),
            (":50051", Error::NoHost),
            ("provider:0", Error::Port),
            ("provider:65536", Error::Port),
            ("provider:+1", Error::Port),
            ("provider:grpc", Error::Port),
            ("provider:50051/path", Error::Path),
            ("fd00::1:50051", Error::BareIpv6),
            ("::1", Error::BareIpv6),
            ("https://10.0.0.5", Error::SchemeAndNoPort),
            ("grpc://provider:50051", Error::Scheme),
            ("10.0.0.256:50051", Error::Host),
            ("pro vider:50051", Error::Host),
            ("user@provider:50051", Error::Host),
            ("[provider]:50051", Error::Host),
        ] {
            assert_eq!(Endpoint::parse(target), Err(error), "{target}");
        }
    }
}
