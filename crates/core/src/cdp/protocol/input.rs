//! The `Input` domain. Positions are in CSS pixels of the viewport.

use serde::Serialize;
use serde_json::Value;

use crate::cdp::Done;

commands! {
    "Input.dispatchMouseEvent" => DispatchMouseEvent {
        #[serde(rename = "type")]
        kind: MouseEventKind,
        x: f64,
        y: f64,
        modifiers: i64,
        buttons: Option<u8>,
        button: Option<&'static str>,
        click_count: Option<u8>,
        force: Option<f64>,
        delta_x: Option<f64>,
        delta_y: Option<f64>,
    } -> Done;
    "Input.dispatchKeyEvent" => DispatchKeyEvent {
        #[serde(rename = "type")]
        kind: &'static str,
        modifiers: i64,
        key: String,
        code: std::borrow::Cow<'static, str>,
        windows_virtual_key_code: i64,
        text: String,
        unmodified_text: String,
        commands: Vec<&'static str>,
    } -> Done;
    /// `kind` is `touchStart`, `touchMove`, `touchEnd` or `touchCancel`. The last two have no points.
    "Input.dispatchTouchEvent" => DispatchTouchEvent {
        #[serde(rename = "type")]
        kind: &'static str,
        touch_points: Vec<TouchPoint>,
    } -> Done;
    "Input.insertText" => InsertText { text: String } -> Done;
    /// Shows text that is still being composed. Empty text calls the composition off.
    "Input.imeSetComposition" => SetComposition { text: String, selection_start: usize, selection_end: usize } -> Done;
    "Input.setInterceptDrags" => SetInterceptDrags { enabled: bool } -> Done;
    "Input.cancelDragging" => CancelDragging {} -> Done;
    "Input.dispatchDragEvent" => DispatchDragEvent {
        #[serde(rename = "type")]
        kind: &'static str,
        x: f64,
        y: f64,
        data: Value,
    } -> Done;
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MouseEventKind {
    #[default]
    MouseMoved,
    MousePressed,
    MouseReleased,
    MouseWheel,
}

#[derive(Clone, Serialize)]
pub struct TouchPoint {
    pub x: f64,
    pub y: f64,
}

events! { Event:
    /// `data` is only ever handed back to Chrome.
    "Input.dragIntercepted" => DragIntercepted { data: Value }
}
