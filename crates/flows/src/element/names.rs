//! Whether two names mean the same. The word lists are English; in other languages only the same words match.

use crate::template::plain;

/// The first of each stands for the others.
const SYNONYMS: [&[&str]; 15] = [
    &["login", "log in", "sign in", "signin", "log on"],
    &["logout", "log out", "sign out", "signout", "log off"],
    &["signup", "sign up", "register"],
    &["email", "e mail address", "email address", "e mail"],
    &["phone", "phone number", "telephone number", "telephone"],
    &["username", "user name"],
    &["delete", "remove"],
    &["add", "create new", "add new", "create"],
    &["edit", "modify"],
    &["search", "find"],
    &["next", "continue"],
    &["choose", "select", "pick"],
    &["image", "picture", "photo"],
    &["setting", "preference"],
    &["cart", "basket"],
];
const FILLERS: [&str; 11] =
    ["a", "an", "the", "your", "my", "this", "please", "now", "here", "required", "optional"];
/// Words that mean the opposite, more, less or something besides.
const LOADED: &str = "not no don t never without all every other another and or new old first last previous next cancel \
    delete confirm repeat draft only undo permanently";
/// Alone, these say what is done and not to what.
const ITEM_VERBS: &str = "delete edit open view approve reject accept decline cancel archive pay buy choose download send";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Likeness {
    Different,
    /// Words were added or dropped that may or may not change the meaning.
    Extended,
    Reworded,
    Same,
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|each| each == word)
}

/// Signs that tell names apart, as in "C++" and "C#", count as letters.
pub fn words(text: &str) -> Vec<String> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "+#%<>=$€£".contains(letter);
    let lower = text.to_lowercase();
    let all = lower.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty());
    all.map(String::from).collect()
}

/// Without what a form or a menu puts round a name.
fn bare(name: &str) -> String {
    let is_ornament = |letter: char| letter.is_whitespace() || "*:….!›»→".contains(letter);
    let name = plain(name);
    let shortcut = ["(ctrl", "(alt", "(shift", "(cmd", "(⌘", " ctrl+", " ⌘"];
    let end = shortcut.iter().filter_map(|start| name.find(start)).min().unwrap_or(name.len());
    match name[..end].trim_matches(is_ornament) {
        "" => name,
        trimmed => trimmed.into(),
    }
}

/// Its words in their plainest form.
pub fn meaning(name: &str) -> Vec<String> {
    let mut text = format!(" {} ", words(&bare(name)).join(" "));
    text = text.replace(" settings ", " setting ").replace(" preferences ", " preference ");
    for group in SYNONYMS {
        for other in &group[1..] {
            text = text.replace(&format!(" {other} "), &format!(" {} ", group[0]));
        }
    }
    let all: Vec<&str> = text.split_whitespace().collect();
    // A last "a" is a letter, as in "Plan A".
    let says_something = |(index, word): &(usize, &&str)| {
        !FILLERS.contains(word) || (**word == "a" && index + 1 == all.len())
    };
    all.iter().enumerate().filter(says_something).map(|(_, word)| word.to_string()).collect()
}

/// The words that `longer` has besides those of `shorter`, if it has all of those in order.
fn added<'a>(shorter: &[String], longer: &'a [String]) -> Option<Vec<&'a str>> {
    let mut wanted = shorter.iter().peekable();
    let extra = longer.iter().filter(|word| wanted.next_if(|next| next == word).is_none());
    let extra = extra.map(String::as_str).collect();
    wanted.peek().is_none().then_some(extra)
}

/// `is_harmless` tells the added words that the element's own surroundings explain.
pub fn compare(saved: &str, now: &str, is_harmless: impl Fn(&str) -> bool) -> Likeness {
    if bare(saved) == bare(now) {
        return Likeness::Same;
    }
    let (old, new) = (meaning(saved), meaning(now));
    let extra = added(&old, &new).or_else(|| added(&new, &old));
    let is_count = |word: &str| {
        word.parse::<u32>().is_ok()
            && [saved, now].iter().any(|it| it.contains(&format!("({word})")))
    };
    let without_counts = |all: &[String]| all.iter().filter(|it| !is_count(it)).cloned().collect();
    let (old_words, new_words): (Vec<_>, Vec<_>) = (without_counts(&old), without_counts(&new));
    match extra.as_deref() {
        _ if old_words.is_empty() || new_words.is_empty() => Likeness::Different,
        // "1.5" and "1-5" have the same words.
        Some([]) if saved.contains(char::is_numeric) && words(saved) == words(now) => {
            Likeness::Different
        }
        Some([]) => Likeness::Reworded,
        Some(["changes"]) if old[0] == "save" || old[0] == "apply" => Likeness::Reworded,
        _ if old_words == new_words => Likeness::Extended,
        Some(extra) if extra.iter().all(|word| !is_in(LOADED, word) && is_harmless(word)) => {
            Likeness::Extended
        }
        _ => Likeness::Different,
    }
}

/// The share of the words of `saved` that `now` has too. A word may have gained or lost an ending.
pub fn overlap(saved: &str, now: &str) -> f32 {
    let (old, new) = (meaning(saved), meaning(now));
    let stem = |word: &'_ str| word.trim_end_matches('s').to_owned();
    let kept = old.iter().filter(|word| new.iter().any(|other| stem(other) == stem(word))).count();
    kept as f32 / old.len().max(1) as f32
}

pub fn acts_on_item(name: &str) -> bool {
    match &meaning(name)[..] {
        [verb] => is_in(ITEM_VERBS, verb),
        words => words == ["add", "to", "cart"],
    }
}

pub fn is_distinctive(name: &str) -> bool {
    const FITS_ANYTHING: &str =
        "ok yes no submit confirm next back close done go apply more add save search";
    match &meaning(name)[..] {
        [] => false,
        [word] => !is_in(FITS_ANYTHING, word) && !is_in(ITEM_VERBS, word),
        _ => !acts_on_item(name),
    }
}

pub fn is_relative_time(text: &str) -> bool {
    let text = plain(text);
    text.len() < 40 && (text.ends_with(" ago") || text.ends_with("just now"))
}

/// Whether a message has a word of failure that the expected one lacks.
pub fn tells_of_failure(message: &str, expected: &str) -> bool {
    const FAILURE: &str = "error errors fail failed failure cannot t not unable invalid denied forbidden wrong incorrect \
        refused rejected already sorry";
    let known = words(expected);
    words(message).iter().any(|word| is_in(FAILURE, word) && !known.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_of_the_same_meaning_is_alike() {
        let likeness = |saved, now| compare(saved, now, |word| word == "book" || word == "all");
        for (saved, now, expected) in [
            ("Name:", "NAME *", Likeness::Same),
            ("Save (Ctrl+S)", "Save…", Likeness::Same),
            ("Log in", "Sign in", Likeness::Reworded),
            ("Your e-mail", "Email address", Likeness::Reworded),
            ("Save", "Save changes", Likeness::Reworded),
            ("Add", "Add book", Likeness::Extended),
            ("Inbox (3)", "Inbox (4)", Likeness::Extended),
        ] {
            assert_eq!(likeness(saved, now), expected, "{saved} and {now}");
        }
        for (saved, now) in [
            ("Save", "Save draft"),
            ("Save", "Don't save"),
            ("Delete", "Delete all"),
            ("Publish", "Unpublish"),
            ("Sign in", "Sign up"),
            ("Name", "Company name"),
            ("Order 17", "Order 18"),
            ("Plan A", "Plan"),
            ("C++", "C#"),
            ("1.5", "1-5"),
            ("‹", "›"),
            ("Euros to dollars", "Dollars to euros"),
        ] {
            assert_eq!(likeness(saved, now), Likeness::Different, "{saved} and {now}");
            assert_eq!(likeness(now, saved), Likeness::Different, "{now} and {saved}");
        }
    }
}
