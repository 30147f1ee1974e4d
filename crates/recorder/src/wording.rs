//! A step in plain words.

use crate::format::{Kind, Step};

/// The parts of a sentence. Those marked `true` are the page's own words, which a guide sets in bold.
#[derive(Default)]
pub struct Sentence(pub Vec<(String, bool)>);

impl Sentence {
    fn say(mut self, words: &str) -> Self {
        self.0.push((words.into(), false));
        self
    }

    fn quote(mut self, words: &str) -> Self {
        self.0.push((words.split_whitespace().collect::<Vec<_>>().join(" "), true));
        self
    }

    fn list(self, items: &[String], otherwise: &str) -> Self {
        let Some((first, rest)) = items.split_first() else { return self.say(otherwise) };
        let joint = |i: usize| if i + 1 == rest.len() { " and " } else { ", " };
        rest.iter()
            .enumerate()
            .fold(self.quote(first), |sentence, (i, item)| sentence.say(joint(i)).quote(item))
    }

    fn element(self, step: &Step) -> Self {
        // Forms mark their labels so.
        let name = step.name.trim_matches(|c: char| c == ':' || c == '*' || c.is_whitespace());
        let noun = match step.role.as_str() {
            "textbox" | "searchbox" | "spinbutton" | "combobox" => "field",
            "checkbox" => "box",
            "listbox" => "list",
            "radio" => "option",
            role @ ("button" | "link" | "tab" | "option" | "switch" | "slider" | "row") => role,
            _ if step.kind == Kind::Type => "field",
            _ => "place",
        };
        match (name, noun) {
            ("", _) => self.say(&format!("the marked {noun}")),
            (_, "tab") => self.say("the ").quote(name).say(" tab"),
            _ => self.quote(name),
        }
    }

    pub fn of(step: &Step) -> Self {
        let begin = |words: &str| Self::default().say(words);
        let on_element = |verb: &str| begin(verb).element(step);
        let values = &step.values;
        let sentence = match step.kind {
            Kind::Click => on_element("Click "),
            Kind::DoubleClick => on_element("Double-click "),
            Kind::RightClick => on_element("Right-click "),
            Kind::Hold => on_element("Press and hold "),
            Kind::Hover => on_element("Point at "),
            Kind::Drag if values.iter().all(String::is_empty) => on_element("Drag "),
            Kind::Drag => on_element("Drag ").say(" onto ").list(values, ""),
            Kind::Type => on_element("Fill in "),
            Kind::Select => begin("Choose ").list(values, "an option").say(" in ").element(step),
            Kind::SelectWords => begin("Select the words ").list(values, "shown"),
            Kind::Check if step.role == "radio" => on_element("Choose "),
            Kind::Check => on_element("Check "),
            Kind::Uncheck => on_element("Uncheck "),
            Kind::Key if values.is_empty() => begin("Press a key"),
            Kind::Key => begin("Press ").quote(&values.join("+")),
            Kind::Scroll => begin("Scroll the page"),
            Kind::Upload => on_element("Click ").say(" and choose ").list(values, "a file"),
            Kind::DropFiles => begin("Drop ").list(values, "a file").say(" on ").element(step),
            Kind::DismissDialog if step.role != "alert" => {
                begin("Click ").quote("Cancel").say(" in the dialog")
            }
            Kind::AcceptDialog | Kind::DismissDialog => {
                begin("Click ").quote("OK").say(" in the dialog")
            }
            Kind::Open => begin("Open ").list(values, "the page"),
            Kind::Back => begin("Go back"),
            Kind::Forward => begin("Go forward"),
            Kind::Reload => begin("Reload the page"),
        };
        if step.submits { sentence.say(" and press ").quote("Enter") } else { sentence }.say(".")
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|(words, _)| words.as_str()).collect()
    }
}
