//! Makes images small enough for every provider.

use std::io::Cursor;

use base64::{Engine, prelude::BASE64_STANDARD};
use depute_core::message::{Content, Image};
use image::{
    DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits,
    codecs::jpeg::JpegEncoder, metadata::Orientation,
};

use crate::support::threads::blocking;

/// Base64 adds a third, and providers take 5 MB.
const MAX_BYTES: usize = 3_750_000;
/// Claude takes no longer side once a request has more than 20 images.
const MAX_SIDE: u32 = 2_000;
/// Enough for a photo of 200 million pixels.
const MAX_DECODED_BYTES: u64 = 800 << 20;
const JPEG_QUALITY: u8 = 85;

/// Large images are decoded one at a time, which bounds the memory that they take.
static DECODING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

/// An image as a model gets it.
pub struct Fitted {
    pub image: Image,
    /// If it was scaled down, a sentence that gives both sizes.
    pub note: Option<String>,
}

/// Fits an image file, or says in a sentence why the model cannot be shown it.
pub fn fit(bytes: &[u8]) -> Result<Fitted, String> {
    try_fit(bytes).map_err(|error| {
        format!(
            "[The image cannot be shown: {}.]",
            error.to_string().trim_end_matches('.')
        )
    })
}

/// Adds an image file to `content`, or else the reason why it cannot be shown.
pub fn add(content: &mut Content, bytes: &[u8]) {
    let note = fit(bytes).map_or_else(Some, |Fitted { image, note }| {
        content.images.push(image);
        note
    });
    if let Some(note) = note {
        content.text = format!("{}\n{note}", content.text).into();
    }
}

/// Fits the images that a tool has returned.
pub async fn fit_all(mut content: Content) -> Content {
    if content.images.is_empty() {
        return content;
    }
    blocking(move || {
        for image in std::mem::take(&mut content.images) {
            add(
                &mut content,
                &BASE64_STANDARD.decode(&*image.base64).unwrap_or_default(),
            );
        }
        content
    })
    .await
}

fn try_fit(bytes: &[u8]) -> ImageResult<Fitted> {
    let format = image::guess_format(bytes)?;
    let mut decoder = match ImageReader::with_format(Cursor::new(bytes), format).into_decoder() {
        // The provider may be able to read it. If not, it is withdrawn like anything else that is refused.
        Err(_) if bytes.len() <= MAX_BYTES && format.reading_enabled() => {
            return Ok(Fitted {
                image: encoded(format, bytes),
                note: None,
            });
        }
        decoder => decoder?,
    };
    let (width, height) = decoder.dimensions();
    // Not every provider turns a photo the way that its camera noted.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let is_small = width.max(height) <= MAX_SIDE;
    if is_small && bytes.len() <= MAX_BYTES && orientation == Orientation::NoTransforms {
        return Ok(Fitted {
            image: encoded(format, bytes),
            note: None,
        });
    }

    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    limits.reserve(decoder.total_bytes())?;
    let mut picture = {
        let _turn = DECODING.lock();
        let whole = DynamicImage::from_decoder(decoder)?;
        if is_small {
            whole
        } else {
            whole.thumbnail(MAX_SIDE, MAX_SIDE)
        }
    };
    let scaled_width = picture.width();
    picture.apply_orientation(orientation);
    let (width, height) = if picture.width() == scaled_width {
        (width, height)
    } else {
        (height, width)
    };
    let note = (!is_small).then(|| {
        format!(
            "[It is {width}x{height} pixels, and is shown at {}x{}.]",
            picture.width(),
            picture.height()
        )
    });
    Ok(Fitted {
        image: compress(&picture, format)?,
        note,
    })
}

/// Keeps drawings and screenshots sharp as PNG, as long as they fit.
fn compress(picture: &DynamicImage, original: ImageFormat) -> ImageResult<Image> {
    let mut bytes = Vec::new();
    if original != ImageFormat::Jpeg {
        picture.write_to(Cursor::new(&mut bytes), ImageFormat::Png)?;
        if bytes.len() <= MAX_BYTES {
            return Ok(encoded(ImageFormat::Png, &bytes));
        }
    }
    let opaque = picture.to_rgb8();
    for quality in [JPEG_QUALITY, JPEG_QUALITY / 2] {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&opaque)?;
        if bytes.len() <= MAX_BYTES {
            break;
        }
    }
    Ok(encoded(ImageFormat::Jpeg, &bytes))
}

fn encoded(format: ImageFormat, bytes: &[u8]) -> Image {
    Image {
        media_type: format.to_mime_type().into(),
        base64: BASE64_STANDARD.encode(bytes).into(),
    }
}
