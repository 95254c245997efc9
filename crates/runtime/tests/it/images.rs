//! Images of any size reach the model, and one that is refused costs no other.

use std::io::Cursor;

use base64::{Engine, prelude::BASE64_STANDARD};
use depute::Message;
use image::{GenericImageView, ImageEncoder, ImageFormat, RgbImage, codecs::jpeg::JpegEncoder};

use crate::{script::*, site::*};

fn png(picture: &RgbImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    picture
        .write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)
        .unwrap();
    bytes
}

/// The width, height and bytes of each image in a request.
fn images(asked: &Asked) -> Vec<(u32, u32, usize)> {
    let describe = |rest: &str| {
        let bytes = BASE64_STANDARD
            .decode(&rest[..rest.find('"').unwrap()])
            .unwrap();
        let (width, height) = image::load_from_memory(&bytes).unwrap().dimensions();
        (width, height, bytes.len())
    };
    asked.raw.split(";base64,").skip(1).map(describe).collect()
}

#[tokio::test]
async fn large_tall_and_turned_images_are_fitted_and_a_broken_one_is_named() {
    let site = begin(
        Cast::new().part(
            "LEAD",
            [calls(["tall.png", "broken.png"].map(read)), say("seen")],
        ),
        &[],
    )
    .await;
    let mut chance = fastrand::Rng::with_seed(1);
    let noise = png(&RgbImage::from_fn(1_200, 1_100, |_, _| {
        [chance.u8(..), chance.u8(..), chance.u8(..)].into()
    }));
    assert!(noise.len() > 3_750_000);
    let mut turned = Vec::new();
    let mut encoder = JpegEncoder::new(&mut turned);
    encoder
        .set_exif_metadata(
            b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec(),
        )
        .unwrap();
    encoder.encode_image(&RgbImage::new(40, 20)).unwrap();
    site.write("noise.png", &noise);
    site.write("turned.jpg", turned);
    site.write("tall.png", png(&RgbImage::new(45, 9_000)));
    site.write("broken.png", &noise[..noise.len() - 10_000]);
    let attachments = ["noise.png", "turned.jpg", "broken.png"]
        .map(String::from)
        .into();
    site.session
        .send(Message {
            attachments,
            ..Message::from("LEAD")
        })
        .await
        .unwrap();
    site.rest().await;

    let asked = site.provider.log().pop().unwrap();
    let images = images(&asked);
    let sizes: Vec<_> = images
        .iter()
        .map(|(width, height, _)| (*width, *height))
        .collect();
    assert_eq!(sizes, [(1_200, 1_100), (20, 40), (10, 2_000)]);
    assert!(images.iter().all(|(_, _, bytes)| *bytes <= 3_750_000));
    holds(&asked.task, &["\"broken.png\": [The image cannot be shown"]);
    holds(
        &asked.results[0],
        &["45x9000 pixels, and is shown at 10x2000"],
    );
    holds(&asked.results[1], &["cannot be shown"]);
}

#[tokio::test]
async fn only_the_refused_image_is_left_out_and_too_many_lose_the_oldest() {
    type Rule = fn(&[u32]) -> bool;
    let rules: [(Rule, &[u32]); 2] = [
        (|widths| widths.contains(&2), &[1, 3, 4]),
        (|widths| widths.len() > 3, &[3, 4]),
    ];
    for (is_refused, expected) in rules {
        let widths = |asked: &Asked| {
            images(asked)
                .iter()
                .map(|image| image.0)
                .collect::<Vec<_>>()
        };
        let script = move |asked: &Asked| match asked.step {
            _ if is_refused(&widths(asked)) => refuse(400, "Could not process image"),
            0 if asked.task.contains("LEAD") => calls(["1.png", "2.png", "3.png"].map(read)),
            1 => calls([read("4.png")]),
            _ => say("seen"),
        };
        let site = begin(Cast::new().part_fn("", script), &[]).await;
        (1..=4)
            .for_each(|width| site.write(&format!("{width}.png"), png(&RgbImage::new(width, 1))));
        assert_eq!(site.run("LEAD").await.replies, ["seen"]);
        assert_eq!(widths(&site.provider.log().pop().unwrap()), expected);
    }
}
