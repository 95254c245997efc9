//! The long connection's frames.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

pub const MAX_EVENT_BYTES: usize = 8 << 20;
const MAX_PIECES: usize = 1_000;
const PIECE_LIFETIME: Duration = Duration::from_secs(10);
const CONTROL: i32 = 0;

/// Feishu needs the required fields even when they are zero.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Frame {
    #[prost(uint64, required, tag = "1")]
    seq_id: u64,
    #[prost(uint64, required, tag = "2")]
    log_id: u64,
    #[prost(int32, required, tag = "3")]
    service: i32,
    #[prost(int32, required, tag = "4")]
    method: i32,
    #[prost(message, repeated, tag = "5")]
    headers: Vec<Header>,
    #[prost(string, optional, tag = "6")]
    payload_encoding: Option<String>,
    #[prost(string, optional, tag = "7")]
    payload_type: Option<String>,
    #[prost(bytes = "vec", optional, tag = "8")]
    payload: Option<Vec<u8>>,
    #[prost(string, optional, tag = "9")]
    log_id_new: Option<String>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct Header {
    #[prost(string, required, tag = "1")]
    key: String,
    #[prost(string, required, tag = "2")]
    value: String,
}

impl Frame {
    pub fn ping(service: i32) -> Self {
        Self {
            service,
            method: CONTROL,
            ..Self::default()
        }
        .with("type", "ping")
    }

    pub fn is_control(&self) -> bool {
        self.method == CONTROL
    }

    /// The acknowledgement of this frame. After a failure Feishu sends the event again.
    pub fn ack<E>(mut self, outcome: Result<Option<Value>, E>, took: Duration) -> Self {
        let payload = match outcome {
            Ok(None) => json!({ "code": 200 }),
            Ok(Some(answer)) => {
                json!({ "code": 200, "data": BASE64_STANDARD.encode(answer.to_string()) })
            }
            Err(_) => json!({ "code": 500 }),
        };
        self.payload = Some(payload.to_string().into());
        self.with("biz_rt", took.as_millis())
    }

    fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.headers.push(Header {
            key: key.into(),
            value: value.to_string(),
        });
        self
    }

    fn header(&self, key: &str) -> &str {
        self.headers
            .iter()
            .find(|header| header.key == key)
            .map_or("", |header| &header.value)
    }
}

/// Joins the pieces of events that come in several frames.
#[derive(Default)]
pub struct Reassembler(HashMap<String, (Instant, BTreeMap<usize, Vec<u8>>)>);

impl Reassembler {
    /// The whole payload, if this frame completes it.
    pub fn take(&mut self, frame: &mut Frame, now: Instant) -> Option<Vec<u8>> {
        let payload = frame.payload.take().unwrap_or_default();
        let sum = frame.header("sum").parse().unwrap_or(1);
        if sum <= 1 {
            return Some(payload);
        }
        let seq = frame.header("seq").parse().ok().filter(|seq| *seq < sum)?;
        self.0.retain(|_, (began, _)| now - *began < PIECE_LIFETIME);
        let held = || self.0.values().flat_map(|(_, pieces)| pieces.values());
        if held().count() >= MAX_PIECES
            || held().map(Vec::len).sum::<usize>() + payload.len() > MAX_EVENT_BYTES
        {
            return None;
        }
        let id = frame.header("message_id");
        let (_, pieces) = self.0.entry(id.into()).or_insert((now, BTreeMap::new()));
        pieces.insert(seq, payload);
        (pieces.len() == sum)
            .then(|| self.0.remove(id))?
            .map(|(_, pieces)| pieces.into_values().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use prost::Message;

    use super::*;

    fn piece(id: usize, seq: impl ToString, sum: impl ToString, payload: &[u8]) -> Frame {
        let frame = Frame {
            method: 1,
            payload: Some(payload.into()),
            ..Frame::default()
        };
        frame
            .with("message_id", id)
            .with("seq", seq)
            .with("sum", sum)
    }

    #[test]
    fn a_ping_spells_out_its_zeros() {
        let hex: String = Frame::ping(5)
            .encode_to_vec()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert_eq!(hex, "08001000180520002a0c0a0474797065120470696e67");
    }

    #[test]
    fn a_piece_that_waited_too_long_is_forgotten() {
        let mut reassembler = Reassembler::default();
        let start = Instant::now();
        assert_eq!(reassembler.take(&mut piece(1, 0, 2, b"a"), start), None);
        assert_eq!(
            reassembler.take(&mut piece(1, 1, 2, b"b"), start + PIECE_LIFETIME),
            None
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn shuffled_pieces_of_several_events_are_joined(
            events in prop::collection::vec("\\PC{1,30}", 1..4), seed: u64,
        ) {
            let mut frames = Vec::new();
            for (id, event) in events.iter().enumerate() {
                let chunks = event.as_bytes().chunks(7);
                frames.extend(chunks.clone().enumerate().map(|(seq, chunk)| piece(id, seq, chunks.len(), chunk)));
            }
            fastrand::Rng::with_seed(seed).shuffle(&mut frames);
            let mut reassembler = Reassembler::default();
            let now = Instant::now();
            let mut joined: Vec<_> = frames.iter_mut().filter_map(|frame| reassembler.take(frame, now)).collect();
            let mut sent: Vec<_> = events.into_iter().map(String::into_bytes).collect();
            joined.sort();
            sent.sort();
            prop_assert_eq!(joined, sent);
            prop_assert!(reassembler.0.is_empty());
        }

        #[test]
        fn a_damaged_frame_is_refused_or_can_be_acknowledged(
            seq in "-?[0-9]{0,22}", sum in "-?[0-9]{0,22}", at: prop::sample::Index, byte: u8,
        ) {
            let mut bytes = piece(1, seq, sum, b"{}").encode_to_vec();
            *at.get_mut(&mut bytes) = byte;
            if let Ok(mut frame) = Frame::decode(&*bytes) {
                Reassembler::default().take(&mut frame, Instant::now());
                let ack = frame.ack::<()>(Ok(None), Duration::ZERO);
                prop_assert_eq!(Frame::decode(&*ack.encode_to_vec()), Ok(ack));
            }
        }
    }
}
