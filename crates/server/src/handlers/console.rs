//! The web console's files. They are built from `console/` and committed, so that building this crate needs no Node.

use axum::{Router, http::header, routing::get};
use depute::core::settings::Language;

const POLICY: &str = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const FILES: [(&str, &str, &str); 4] = [
    (
        "/",
        "text/html; charset=utf-8",
        include_str!("../../assets/index.html"),
    ),
    (
        "/console.js",
        "text/javascript; charset=utf-8",
        include_str!("../../assets/console.js"),
    ),
    (
        "/console.css",
        "text/css; charset=utf-8",
        include_str!("../../assets/console.css"),
    ),
    (
        "/icon.svg",
        "image/svg+xml",
        include_str!("../../assets/icon.svg"),
    ),
];

/// The console's files, and the catalogue that it reads its words from.
pub fn pages() -> Router {
    let mut pages = Router::new();
    for (path, media_type, content) in FILES {
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::REFERRER_POLICY, "no-referrer"),
        ];
        pages = pages.route(path, get(move || async move { (headers, content) }));
    }
    for language in Language::ALL {
        let path = format!("/catalog/{}.ftl", language.tag());
        pages = pages.route(&path, get(move || async move { language.catalog() }));
    }
    pages
}
