//! The latest WebSocket frames and server-sent events of a tab.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tabwright_core::cdp::CdpEvent;
use tabwright_core::pipeline::drop_nulls;
use tabwright_core::{Call, mask};

use crate::protocol::MessageEvent;

const MAX_MESSAGES: usize = 1000;
const MAX_TOTAL_BYTES: usize = 2 << 20;
/// Far past what a reply shows, so that redaction still sees what is near the later cut.
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_STREAMS: usize = 100;
const SHOWN_CHARS: usize = 2000;
const TEXT_OPCODE: u8 = 1;

#[derive(Clone)]
pub struct Message {
    /// Chrome's id of the request.
    stream: String,
    /// Counts from 1 within its stream.
    number: u64,
    /// `sent`, `received`, `error` or `closed`.
    kind: &'static str,
    event: String,
    data: String,
    is_binary: bool,
    timestamp_ms: i64,
}

#[derive(Default)]
pub struct Messages {
    kept: VecDeque<Message>,
    bytes: usize,
    /// How many each stream has had, kept or not. The latest stream is first.
    counts: VecDeque<(String, u64)>,
}

impl Messages {
    pub fn hear(messages: &Mutex<Self>, event: &CdpEvent<'_>) {
        let kind = match event.method {
            "Network.webSocketFrameSent" => "sent",
            "Network.webSocketFrameReceived" | "Network.eventSourceMessageReceived" => "received",
            "Network.webSocketFrameError" => "error",
            "Network.webSocketClosed" => "closed",
            _ => return,
        };
        let Some(MessageEvent { request_id, response, error_message, event_name, data }) =
            event.parse()
        else {
            return;
        };
        let bounded = |text: String| text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
        messages.lock().add(Message {
            stream: request_id,
            number: 0,
            kind,
            event: bounded(event_name),
            data: bounded(response.payload_data + &error_message + &data),
            is_binary: response.opcode > TEXT_OPCODE,
            timestamp_ms: jiff::Timestamp::now().as_millisecond(),
        });
    }

    fn add(&mut self, mut message: Message) {
        let known = self.counts.iter().position(|(stream, _)| *stream == message.stream);
        let (stream, count) =
            known.and_then(|at| self.counts.remove(at)).unwrap_or((message.stream.clone(), 0));
        message.number = count + 1;
        self.counts.truncate(MAX_STREAMS);
        self.counts.push_front((stream, message.number));
        self.bytes += message.bytes();
        self.kept.push_back(message);
        while self.kept.len() > MAX_MESSAGES || self.bytes > MAX_TOTAL_BYTES {
            self.bytes -= self.kept.pop_front().map_or(0, |oldest| oldest.bytes());
        }
    }

    pub fn count(&self, stream: &str) -> Option<u64> {
        self.counts.iter().find(|(known, _)| known == stream).map(|(_, count)| *count)
    }

    /// Oldest first.
    pub fn of(&self, stream: &str) -> Vec<Message> {
        self.kept.iter().filter(|message| message.stream == stream).cloned().collect()
    }
}

impl Message {
    fn bytes(&self) -> usize {
        self.data.len() + self.event.len()
    }

    /// Bytes cannot be searched for secrets or personal data, so only their size is told.
    pub fn shown_data(&self) -> String {
        match self.is_binary {
            true => {
                format!("({} bytes of binary data)", self.data.trim_end_matches('=').len() * 3 / 4)
            }
            false => mask::body(&self.data),
        }
    }

    /// A frame as Chrome's DevTools write it.
    pub fn as_har(&self, clean: impl Fn(&str) -> String) -> Option<Value> {
        let (_, kind) = [("sent", "send"), ("received", "receive")]
            .into_iter()
            .find(|(own, _)| *own == self.kind)?;
        Some(
            json!({ "type": kind, "time": self.timestamp_ms as f64 / 1000.0, "opcode": TEXT_OPCODE, "data": clean(&self.shown_data()) }),
        )
    }

    pub fn describe(&self, call: &Call) -> Value {
        let event = Some(&self.event).filter(|event| !["", "message"].contains(&event.as_str()));
        let mut described = json!({
            "number": self.number,
            self.kind: call.excerpt(&self.shown_data(), SHOWN_CHARS),
            "event": event.map(|event| call.excerpt(event, 100)),
            "timestamp_ms": self.timestamp_ms,
        });
        drop_nulls(&mut described);
        described
    }
}
