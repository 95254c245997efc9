//! The photos and files in a chat client's messages.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use depute::{User, core::text, sha256, text};

use crate::error::{Failure, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const MAX_STEM_BYTES: usize = 100;
const MAX_EXTENSION_BYTES: usize = 16;

/// A photo or file, as the client sent it.
pub enum Attachment {
    Image { url: String },
    File { name: Option<String>, data: String },
}

impl Attachment {
    /// What identifies it.
    pub fn source(&self) -> &str {
        match self {
            Self::Image { url: source } | Self::File { data: source, .. } => source,
        }
    }

    /// Writes it into the workspace, and returns its path.
    pub async fn save(&self, user: &User) -> Result<String> {
        Ok(user.put_file(&self.path(), self.decode()?).await?)
    }

    /// Like [`save`](Self::save), for one from earlier in the chat. An agent may have changed that file since.
    pub async fn restore(&self, user: &User) -> Result<Option<String>> {
        let path = self.path();
        if user.open_file(&path).await.is_ok() {
            return Ok(Some(path));
        }
        let Ok(bytes) = self.decode() else {
            return Ok(None);
        };
        Ok(Some(user.put_file(&path, bytes).await?))
    }

    /// The same content always has the same path, and a client's name for it never chooses the folder.
    fn path(&self) -> String {
        let hash = &sha256(self.source())[..16];
        match self {
            Self::File {
                name: Some(name), ..
            } => {
                let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
                let (stem, extension) = name.rsplit_once('.').unwrap_or((name, self.subtype()));
                format!(
                    "uploads/{hash}-{}.{}",
                    plain(stem, MAX_STEM_BYTES),
                    plain(extension, MAX_EXTENSION_BYTES)
                )
            }
            _ => format!(
                "uploads/{hash}.{}",
                plain(self.subtype(), MAX_EXTENSION_BYTES)
            ),
        }
    }

    /// The `png` of `data:image/png;base64,…`.
    fn subtype(&self) -> &str {
        let media_type = self
            .data_url()
            .and_then(|(label, _)| label.split(';').next());
        media_type
            .and_then(|media_type| media_type.split(['/', '+']).nth(1))
            .unwrap_or("bin")
    }

    fn data_url(&self) -> Option<(&str, &str)> {
        self.source().strip_prefix("data:")?.split_once(";base64,")
    }

    fn decode(&self) -> Result<Vec<u8>> {
        let data = match (self.data_url(), self) {
            (Some((_, data)), _) => Some(data),
            (None, Self::File { data, .. }) => Some(data.as_str()),
            (None, Self::Image { .. }) => None,
        };
        let bytes = data.and_then(|data| {
            BASE64
                .decode(data.split_ascii_whitespace().collect::<String>())
                .ok()
        });
        bytes
            .filter(|_| !self.source().is_empty())
            .ok_or_else(|| Failure::invalid(text!("http-chat-bad-attachment")))
    }
}

fn plain(name: &str, bytes: usize) -> String {
    text::head(name, bytes).replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_")
}
