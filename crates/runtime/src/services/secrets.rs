//! Tokens, and users' own keys at rest.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ring::{
    aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    digest::{SHA256, digest},
    rand::{SecureRandom, SystemRandom},
};

use crate::{Error, Result};

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .expect("the system gives random bytes");
    bytes
}

/// A new bearer token, from the system's secure source.
pub fn new_token() -> String {
    format!("dpt_{}", BASE64.encode(random::<32>()))
}

/// The SHA-256 of a token or of other text that must not be forged. Tokens are random, so they need no slow hash.
pub fn sha256(text: &str) -> String {
    BASE64.encode(digest(&SHA256, text.as_bytes()))
}

/// Seals text with a key that is kept beside the database, and not in it.
pub(crate) struct Secrets {
    home: PathBuf,
    file: PathBuf,
}

impl Secrets {
    pub fn new(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            file: home.join("secret.key"),
        }
    }

    /// The sealed text opens only for the same `user`.
    pub fn seal(&self, user: &str, text: &str) -> Result<String> {
        if !self.file.exists() {
            self.create()
                .map_err(|error| Error::io(&self.file, error))?;
        }
        let nonce = random::<NONCE_LEN>();
        let mut sealed = text.as_bytes().to_vec();
        let key = self.key()?;
        key.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(user),
            &mut sealed,
        )
        .expect("a key is far below the cipher's limit");
        Ok(BASE64.encode([&nonce[..], &sealed].concat()))
    }

    pub fn open(&self, user: &str, sealed: &str) -> Option<Vec<u8>> {
        let mut bytes = BASE64.decode(sealed).ok()?;
        let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let opened = self.key().ok()?.open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::from(user),
            rest,
        );
        opened.ok().map(|text| text.to_vec())
    }

    fn key(&self) -> Result<LessSafeKey> {
        let bytes = std::fs::read(&self.file).map_err(|error| Error::io(&self.file, error))?;
        let key = UnboundKey::new(&CHACHA20_POLY1305, &bytes)
            .map_err(|_| Error::io(&self.file, "it is not 32 bytes long"))?;
        Ok(LessSafeKey::new(key))
    }

    fn create(&self) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.home)?;
        file.write_all(&random::<32>())?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(&self.file) {
            Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error),
            _ => std::fs::File::open(&self.home)?.sync_all(),
        }
    }
}
