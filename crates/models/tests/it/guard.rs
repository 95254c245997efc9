//! The address guard. Every request here goes to this test's own server; other addresses are only classified.

use std::net::SocketAddr;

use depute_models::net::{Guard, Refused, is_public};
use depute_testkit::{Provider, raw, say};
use reqwest::{
    Url,
    dns::{Addrs, Name, Resolve, Resolving},
};

#[test]
fn only_public_addresses_pass() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1 \
        255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 2001::1 fd00::1 fe80::1 ff02::1";
    for address in private.split(' ') {
        assert!(!is_public(address.parse().unwrap()), "{address}");
    }
    for address in
        "11.0.0.1 100.128.0.1 172.32.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1".split(' ')
    {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
}

#[test]
fn a_url_is_judged_however_its_host_is_spelt() {
    let check = |allow, url: &str| Guard::new(allow).check(&Url::parse(url).unwrap());
    for host in [
        "2130706433",
        "0x7f.1",
        "127.1",
        "[::ffff:7f00:1]",
        "LOCALHOST.",
        "a.localhost",
        "example.com@127.0.0.1",
    ] {
        assert!(
            matches!(
                check(false, &format!("http://{host}/")),
                Err(Refused::Private(_))
            ),
            "{host}"
        );
        assert_eq!(check(true, &format!("http://{host}/")), Ok(()));
    }
    assert_eq!(
        check(true, "file:///tmp/x"),
        Err(Refused::Scheme("file".into()))
    );
    assert_eq!(check(false, "https://example.com/"), Ok(()));
}

struct Always(SocketAddr);

impl Resolve for Always {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(
            Box::new(std::iter::once(self.0)) as Addrs
        )))
    }
}

#[tokio::test]
async fn names_and_redirects_that_lead_to_private_addresses_are_refused() {
    let inner = Provider::start(|_| async { say("inside") }).await;
    let address = |provider: &Provider| {
        Url::parse(&provider.url())
            .unwrap()
            .socket_addrs(|| None)
            .unwrap()[0]
    };
    let outer = Provider::start(|asked| async move {
        raw([""])
            .status(307)
            .header("location", asked.body["to"].as_str().unwrap())
    })
    .await;
    let by_name = format!("http://inner.test:{}/v1/messages", address(&inner).port());
    let by_redirect = format!("http://outer.test:{}/v1/messages", address(&outer).port());
    for allow in [false, true] {
        // The override stands in for a public host, since it goes round the resolver.
        let builder = Guard::new(allow)
            .with_resolver(Always(address(&inner)))
            .client();
        let client = builder
            .no_proxy()
            .resolve("outer.test", address(&outer))
            .build()
            .unwrap();
        for (url, to) in [
            (&by_name, ""),
            (&by_redirect, &by_name),
            (&by_redirect, &(inner.url() + "/messages")),
        ] {
            let outcome = client
                .post(url)
                .json(&depute_testkit::json!({ "to": to }))
                .send()
                .await;
            assert_eq!(
                outcome.as_ref().err().and_then(Refused::behind).is_none(),
                allow,
                "{url} {to}: {outcome:?}"
            );
        }
        assert_eq!(inner.log().len(), if allow { 3 } else { 0 });
    }
}
