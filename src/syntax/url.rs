//! The host of a URL, as Go's `url.Parse` finds it.

/// `None` only where every version of Go refuses the URL. Without `://` the host is empty.
pub fn host(url: &str) -> Option<&str> {
    let url = url.split('#').next().filter(|it| !it.contains(|c: char| c.is_ascii_control()))?;
    let Some((_, rest)) = url.split('?').next()?.split_once("://") else { return Some("") };
    let authority = rest.split('/').next()?;
    let (user, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, ""));
    let is_escape =
        |after: &str| after.get(..2).is_some_and(|it| it.bytes().all(|it| it.is_ascii_hexdigit()));
    let is_sound = rest.split('%').skip(1).all(is_escape)
        && user.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c))
        && port.bytes().all(|digit| digit.is_ascii_digit())
        && !host.contains([' ', '\\', '^', '`', '{', '|', '}']);
    is_sound.then_some(host)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_go_refuses_has_no_host() {
        for (url, host) in [
            ("http://a.example:80/b c?d=%", Some("a.example")),
            ("amqp://me:p@ss%2F@[fd00::1]:5672", Some("[fd00::1]")),
            ("http://[fd00::1]", Some("[fd00::1]")),
            ("kafka://a:9092,b:9092", Some("a:9092,b")),
            ("amqp://me:pa/ss@a", None),
            ("amqp://me:100%@a", None),
            ("amqp://me:a^b@a", None),
            ("http://a:http", None),
            ("http://a b", None),
            ("http://a\n", None),
        ] {
            assert_eq!(super::host(url), host, "{url}");
        }
    }
}
