//! Uses the view as a person does: with a pointer on its picture, and with keys.

use base64::prelude::*;
use serde_json::{Value, json};
use tabwright_tests::*;

pub struct Person(pub Mcp);

impl Person {
    pub fn watching(rig: &Rig) -> Self {
        Self::on_device(rig, json!({ "width": 1440, "height": 900 }))
    }

    pub fn on_device(rig: &Rig, device: Value) -> Self {
        let browser = Rig::new().mcp();
        browser.ok("viewport", device);
        browser.go(&super::link(rig));
        Self(browser)
    }

    #[track_caller]
    pub fn sees(&self, text: &str) {
        self.0.ok("wait_for", json!({ "text": text, "timeout_ms": 45_000, "observe": "none" }));
    }

    #[track_caller]
    pub fn awaits(&self, script: &str) {
        self.0.ok("wait_for", json!({ "fn": script, "timeout_ms": 45_000, "observe": "none" }));
    }

    #[track_caller]
    pub fn press(&self, button: &str) {
        let selector = format!(
            "xpath=//button[.='{button}' or @aria-label='{button}'][not(ancestor-or-self::*[@hidden])]"
        );
        self.0
            .ok("click", json!({ "selector": selector, "timeout_ms": 45_000, "observe": "none" }));
    }

    #[track_caller]
    pub fn take_over(&self) {
        self.press("Take over");
        self.sees("You have control");
    }

    /// Where a point of the agent's page is in the view.
    pub fn on_picture(&self, (x, y): (f64, f64)) -> Value {
        self.awaits("document.querySelector('#picture').dataset.tab");
        self.0.eval(&format!(
            "const box = document.querySelector('#picture').getBoundingClientRect();
             const scale = box.width / parseFloat(document.querySelector('#screen').style.getPropertyValue('--width'));
             ({{ x: box.x + {x} * scale, y: box.y + {y} * scale, observe: 'none' }})"
        ))
    }

    #[track_caller]
    pub fn click(&self, point: (f64, f64)) {
        self.0.ok("click", self.on_picture(point));
    }

    #[track_caller]
    pub fn key(&self, key: &str) {
        self.0.ok("press_key", json!({ "key": key, "observe": "none" }));
    }

    /// A tab and a line end are their keys.
    #[track_caller]
    pub fn types(&self, text: &str) {
        let name = |letter: char| match letter {
            '\t' => "Tab".into(),
            '\n' => "Enter".into(),
            letter => letter.to_string(),
        };
        text.chars().for_each(|letter| self.key(&name(letter)));
    }

    pub fn picture(&self) -> image::RgbImage {
        let address = self.0.json("evaluate", json!({ "expression": "document.querySelector('#picture').toDataURL()", "max_chars": 0 }));
        let png =
            BASE64_STANDARD.decode(address.as_str().unwrap().split_once(',').unwrap().1).unwrap();
        image::load_from_memory(&png).unwrap().into_rgb8()
    }

    /// How many pixels of the picture are strongly red, green or blue: 0, 1 or 2.
    pub fn pixels_of(&self, channel: usize) -> usize {
        let is_pure = |pixel: &&image::Rgb<u8>| {
            (0..3)
                .all(|it| (pixel[it] > 180) == (it == channel) && (it == channel || pixel[it] < 90))
        };
        self.picture().pixels().filter(is_pure).count()
    }

    pub fn timeline(&self) -> String {
        self.0.eval("document.querySelector('#timeline').innerText").as_str().unwrap().into()
    }
}
