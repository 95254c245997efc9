//! Keeps requests that a user or a model aimed away from the server's own network.

use std::{
    error::Error,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use depute_text::{Text, text};
use reqwest::{
    ClientBuilder, Url,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect,
};
use url::Host;

const MAX_REDIRECTS: usize = 10;

/// An address that the [`Guard`] will not let through.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.text())]
pub enum Refused {
    /// The host is, or resolves to, an address off the public internet.
    Private(String),
    /// The URL is not for the web.
    Scheme(String),
}

impl Refused {
    /// The cause and the cure, for a person.
    pub fn text(&self) -> Text {
        match self {
            Self::Private(host) => text!("model-private-address", host),
            Self::Scheme(scheme) => text!("model-bad-scheme", scheme),
        }
    }

    /// The refusal that caused a request to fail, if one did.
    pub fn behind(error: &reqwest::Error) -> Option<&Self> {
        std::iter::successors(error.source(), |&error| error.source())
            .find_map(|error| error.downcast_ref())
    }
}

/// Refuses addresses that are not public.
///
/// Call [`check`](Self::check) on a URL, then send it with a [`client`](Self::client), which checks what each name
/// resolves to and where each redirect leads.
#[derive(Clone)]
pub struct Guard {
    allow_private: bool,
    resolver: Arc<dyn Resolve>,
}

impl Guard {
    /// A guard that uses the system's resolver. With `allow_private` it checks only the scheme.
    pub fn new(allow_private: bool) -> Self {
        Self {
            allow_private,
            resolver: Arc::new(System),
        }
    }

    /// Looks names up with `resolver` instead.
    pub fn with_resolver(self, resolver: impl Resolve + 'static) -> Self {
        Self {
            resolver: Arc::new(resolver),
            ..self
        }
    }

    /// Refuses what can be told from the URL alone. An IP address never reaches a resolver, so this must not be skipped.
    pub fn check(&self, url: &Url) -> Result<(), Refused> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(Refused::Scheme(url.scheme().to_owned()));
        }
        let public = match url.host() {
            Some(Host::Ipv4(address)) => is_public(address.into()),
            Some(Host::Ipv6(address)) => is_public(address.into()),
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() != Some("localhost")
            }
            None => false,
        };
        match public || self.allow_private {
            true => Ok(()),
            false => Err(Refused::Private(
                url.host_str().unwrap_or_default().to_owned(),
            )),
        }
    }

    /// A client that connects only to the addresses that it checked, and so uses no proxy while it guards.
    pub fn client(&self) -> ClientBuilder {
        self.guard(super::client())
    }

    /// As [`client`](Self::client), but starting from `builder`.
    pub(crate) fn guard(&self, builder: ClientBuilder) -> ClientBuilder {
        let guard = self.clone();
        let redirects = redirect::Policy::custom(move |attempt| match guard.check(attempt.url()) {
            Err(refused) => attempt.error(refused),
            Ok(()) => redirect::Policy::limited(MAX_REDIRECTS).redirect(attempt),
        });
        let builder = builder.dns_resolver(self.clone()).redirect(redirects);
        if self.allow_private {
            builder
        } else {
            builder.no_proxy()
        }
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let host = name.as_str().to_owned();
        let allow_private = self.allow_private;
        let lookup = self.resolver.resolve(name);
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = lookup.await?.collect();
            match allow_private || addresses.iter().all(|address| is_public(address.ip())) {
                true => Ok(Box::new(addresses.into_iter()) as Addrs),
                false => Err(Refused::Private(host).into()),
            }
        })
    }
}

struct System;

impl Resolve for System {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            Ok(Box::new(tokio::net::lookup_host((name.as_str().to_owned(), 0)).await?) as Addrs)
        })
    }
}

/// Whether `address` is on the public internet. An IPv6 address that wraps an IPv4 one is judged by that.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let reserved = matches!(
        address.octets(),
        [0 | 224.., ..] // this network; multicast and beyond
            | [100, 64..=127, ..] // carrier-grade NAT
            | [192, 0, 0, _] // protocol assignments
            | [198, 18 | 19, ..] // benchmarking
            | [168, 63, 129, 16] // Azure's host agent
    );
    !(reserved
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        // Protocol assignments, Teredo among them, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
