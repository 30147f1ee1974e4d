//! The ways in which a caller names an element.

use crate::base::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Ref(u64),
    Css(String),
    XPath(String),
    Text { text: String, exact: bool },
}

impl Selector {
    pub fn parse(source: &str) -> Result<Self> {
        let source = source.trim();
        let bare =
            source.strip_prefix('@').or_else(|| source.strip_prefix("ref=")).unwrap_or(source);
        let digits = bare
            .strip_prefix('e')
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let selector = if let Some(number) = digits.and_then(|digits| digits.parse().ok()) {
            Self::Ref(number)
        } else if source.starts_with('@') {
            return Err(
                Error::invalid(format!("`{source}` is not a ref")).hint("A ref looks like @e12.")
            );
        } else if let Some(text) = source.strip_prefix("text=") {
            let quoted = ['"', '\'']
                .iter()
                .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
            Self::Text { text: quoted.unwrap_or(text).into(), exact: quoted.is_some() }
        } else if let Some(path) =
            source.strip_prefix("xpath=").or(source.starts_with("//").then_some(source))
        {
            Self::XPath(path.into())
        } else {
            Self::Css(source.strip_prefix("css=").unwrap_or(source).into())
        };
        match &selector {
            Self::Css(text) | Self::XPath(text) | Self::Text { text, .. }
                if text.trim().is_empty() =>
            {
                Err(Error::invalid("the selector is empty"))
            }
            _ => Ok(selector),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Code;

    #[test]
    fn each_form_of_selector_is_told_apart() {
        let parse = |source| Selector::parse(source).unwrap();
        assert_eq!(
            [parse("@e12"), parse(" e12 "), parse("ref=e12")],
            [Selector::Ref(12), Selector::Ref(12), Selector::Ref(12)]
        );
        assert_eq!(parse("e12 a"), Selector::Css("e12 a".into()));
        assert_eq!(
            parse("text=\"Sign in\""),
            Selector::Text { text: "Sign in".into(), exact: true }
        );
        assert_eq!(parse("//a"), Selector::XPath("//a".into()));
        assert!(
            ["", "@save", "text= ", "@e99999999999999999999999"]
                .iter()
                .all(|source| Selector::parse(source).is_err())
        );
    }

    #[test]
    fn any_text_is_a_selector_or_a_clear_error() {
        let mut rng = fastrand::Rng::with_seed(7);
        let pieces = ["@", "e", "1", "+", "text=", "xpath=", "\"", "'", " ", "é", "//"];
        for _ in 0..5000 {
            let source: String =
                (0..rng.usize(..5)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            match Selector::parse(&source) {
                Ok(Selector::Ref(number)) => {
                    assert!(source.trim().ends_with(&format!("e{number}")))
                }
                Ok(_) => {}
                Err(error) => assert_eq!(error.code, Code::InvalidArguments),
            }
        }
    }
}
