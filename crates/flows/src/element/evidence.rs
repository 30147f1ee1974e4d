//! Weighs a page's elements against a saved one. A name or a row can rule one out, and attributes only add to a case.

use tabwright_core::page::{ElementDescription, Locator, Target};

use super::names::{self, Likeness};
use super::{
    SavedElement, attribute, frame_name, is_field, label_of, link_of, name_of, query_of, test_id_of,
};
use crate::template::{self, Values, has_param};

/// How far the winner must be ahead. Ids and neighbours do not count towards this.
const CLEAR_LEAD: i32 = 2;
const NEAREST: usize = 3;

pub enum Choice<'a> {
    Exact(&'a Target),
    Healed(&'a Target),
    /// Several fit equally well.
    Tie(Vec<&'a Target>),
    /// The nearest elements, each with why it is not the one.
    None(Vec<(&'a Target, &'static str)>),
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    NotSaved,
    /// It was saved, and the element has none.
    Missing,
    Agrees,
    Differs,
}

impl Verdict {
    fn of(saved: &str, now: &str, agrees: impl FnOnce() -> bool) -> Self {
        match (saved.is_empty(), now.is_empty()) {
            (true, _) => Self::NotSaved,
            (_, true) => Self::Missing,
            _ if agrees() => Self::Agrees,
            _ => Self::Differs,
        }
    }

    fn points(self, weight: i32) -> i32 {
        match self {
            Self::Agrees => weight,
            Self::Differs => -weight,
            Self::NotSaved | Self::Missing => 0,
        }
    }

    fn is_unchanged(self) -> bool {
        matches!(self, Self::NotSaved | Self::Agrees)
    }
}

use Verdict::{Agrees, Differs, Missing, NotSaved};

/// What speaks for an element that nothing rules out.
struct Case {
    /// From what a person or a server goes by.
    points: i32,
    is_exact: bool,
    has_same_id: bool,
}

/// A saved element, with the values of one run.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub saved: &'a SavedElement,
    pub values: &'a Values,
}

impl Wanted<'_> {
    fn fits(&self, template: &str, text: &str) -> bool {
        template::matches(template, self.values, text)
    }

    fn same(&self, template: &str, text: &str) -> Verdict {
        Verdict::of(template, text, || self.fits(template, text))
    }

    fn likeness(&self, template: &str, text: &str, is_harmless: impl Fn(&str) -> bool) -> Likeness {
        if self.fits(template, text) {
            return Likeness::Same;
        }
        let filled = template::fill(template, self.values);
        let likeness = names::compare(&filled, text, is_harmless);
        if !has_param(template) {
            return likeness;
        }
        // The words round a value may change, but the value stands alone as it was given.
        let spaced =
            format!(" {} ", template::plain(&text.replace(['"', '“', '”', '‘', '’'], " ")));
        let stands = |name: String| {
            let value = template::fill(&format!("${{{name}}}"), self.values);
            spaced.contains(&format!(" {} ", template::plain(&value)))
        };
        let is_only_reworded = names::words(&filled).len() == names::words(text).len();
        match template::params_in(template).all(stands) && is_only_reworded {
            true if likeness >= Likeness::Reworded => likeness,
            _ => Likeness::Different,
        }
    }

    fn means_same(&self, template: &str, text: &str) -> Verdict {
        Verdict::of(template, text, || {
            self.likeness(template, text, |_| false) > Likeness::Different
        })
    }

    /// A first sifting, by role and name alone.
    pub fn may_be(&self, listed: &Target) -> bool {
        let saved = self.saved;
        let has_lost_name = is_field(&listed.role) && listed.name.is_empty();
        saved.roles().contains(&listed.role.as_str())
            && (saved.name.is_empty()
                || has_lost_name
                || self.same(&saved.title, &listed.name) == Agrees
                || self.likeness(&saved.name, &listed.name, |_| true) > Likeness::Different)
    }

    /// None if one of the two has no name.
    fn name_likeness(&self, element: &ElementDescription, has_same_link: bool) -> Option<Likeness> {
        let (saved, around) = (self.saved, &element.surroundings);
        // An element that is read is not known by its own text.
        let name = if saved.name.is_empty() { &element.name } else { name_of(element) };
        if saved.name.is_empty() != name.is_empty() {
            return None;
        }
        if !self.fits(&saved.name, name) && self.same(&saved.title, name) == Agrees {
            return Some(Likeness::Reworded);
        }
        let context = names::words(&format!("{} {}", around.row.join(" "), around.section));
        let is_explained = |word: &str| {
            let is_it = |other: &String| other.trim_end_matches('s') == word.trim_end_matches('s');
            has_same_link || (!is_field(&saved.role) && context.iter().any(is_it))
        };
        Some(self.likeness(&saved.name, name, is_explained))
    }

    /// What rules an element out, whatever else agrees.
    fn veto(&self, Locator { frames, element, .. }: &Locator) -> Result<(), &'static str> {
        let (saved, around) = (self.saved, &element.surroundings);
        let is_same_frame =
            |(name, holder): (&String, _)| self.means_same(name, frame_name(holder)) != Differs;
        let is_in_row = |piece: &String| around.row.iter().any(|text| self.fits(piece, text));
        let kind = attribute(element, "type");
        let is_other_kind =
            ["password", "file"].iter().any(|it| (saved.kind == *it) != (kind == *it));
        if frames.len() != saved.frames.len() || !saved.frames.iter().zip(frames).all(is_same_frame)
        {
            Err("it is in another frame")
        } else if around.is_hidden && !saved.hidden && kind != "file" {
            Err("it is hidden")
        } else if !saved.tag.is_empty() && is_other_kind {
            Err("it is another kind of field")
        } else if !saved.row.iter().all(is_in_row) {
            Err("it is in another row")
        } else {
            Ok(())
        }
    }

    fn weigh(&self, locator: &Locator) -> Result<Case, &'static str> {
        self.veto(locator)?;
        let (saved, element) = (self.saved, &locator.element);
        let around = &element.surroundings;
        // What a parameter picks has attributes of its own, so only their agreeing says anything.
        let is_keyed = saved.keys().next().is_some();
        let own = |template: &str, text: &str| match self.same(template, text) {
            Differs | Missing if is_keyed => NotSaved,
            verdict => verdict,
        };
        let field = own(&saved.field, attribute(element, "name"));
        let link = match own(&saved.link, link_of(element)) {
            Agrees if !self.fits(&saved.query, &query_of(element)) => Missing,
            verdict => verdict,
        };
        let test_id = own(&saved.test_id, test_id_of(element));
        let id = own(&saved.id, attribute(element, "id"));
        let label = self.means_same(&saved.label, label_of(element));
        let section = self.means_same(&saved.section, &around.section);
        let icon = self.same(&saved.icon, &around.icon);
        let placeholder = self.same(&saved.placeholder, attribute(element, "placeholder"));
        let near = Verdict::of(&saved.near.concat(), &around.row.concat(), || {
            saved.near.iter().any(|piece| around.row.iter().any(|text| self.fits(piece, text)))
        });
        let neighbours = [(&saved.before, &around.before), (&saved.after, &around.after)]
            .map(|(saved, now)| self.means_same(saved, now));
        // A target that was written by hand or imported says nothing of its place.
        let is_recorded = !saved.tag.is_empty();
        let is_in_place = !is_recorded || saved.place == around.place;
        let is_same_role = saved.role.is_empty() || saved.role == element.role;
        // With no role saved, a control goes before the words that label it.
        let has_likely_role = is_same_role && !(saved.role.is_empty() && element.role == "generic");

        let marks = [field, link, test_id];
        let (is_marked, has_other_mark) = (marks.contains(&Agrees), marks.contains(&Differs));
        let is_named = is_marked || id == Agrees;
        let has_row = !saved.row.is_empty();
        let points = marks.iter().map(|mark| mark.points(3)).sum::<i32>()
            + label.points(2)
            + section.points(2)
            + icon.points(2)
            + placeholder.points(1)
            + near.points(1)
            + 2 * i32::from(has_row || is_keyed);
        let agreeing_neighbours = neighbours.iter().filter(|it| **it == Agrees).count() as i32;
        // A name that says what it does, and that nothing else had or has, is evidence in itself.
        let is_distinctive = !saved.shared
            && !around.is_shared
            && !has_other_mark
            && self.fits(&saved.name, name_of(element))
            && names::is_distinctive(&saved.name);
        let support = points
            + 2 * i32::from(id == Agrees)
            + 2 * i32::from(is_distinctive)
            + agreeing_neighbours;

        let has_changed_dialog =
            !is_in_place && [&saved.place, &around.place].contains(&&"dialog".into());
        if (section == Differs && link != Agrees) || (has_changed_dialog && !is_marked) {
            return Err("it is in another part of the page");
        }
        let likeness = self.name_likeness(element, link == Agrees && !saved.link.contains("${"));
        let was_neighbour =
            [&saved.before, &saved.after].iter().any(|it| self.fits(it, name_of(element)));
        let is_name_good = match likeness {
            Some(Likeness::Same) if saved.name.is_empty() => {
                let is_known_otherwise = field == Agrees || test_id == Agrees;
                let is_renamed = id == Agrees && (has_row || label == Agrees);
                (!has_other_mark || is_renamed)
                    && (is_known_otherwise || label != Differs)
                    && (is_field(&saved.role) || icon != Differs)
            }
            Some(Likeness::Same) => true,
            Some(Likeness::Reworded) => !was_neighbour && support >= 2,
            Some(Likeness::Extended) => !has_other_mark && !was_neighbour && is_named,
            Some(Likeness::Different) => false,
            // A field has gained or lost its label.
            None => {
                let (words, now) = match saved.name.is_empty() {
                    true => (&saved.label, name_of(element)),
                    false => (&saved.name, label_of(element)),
                };
                let label = self.means_same(words, now);
                let is_told = label == Agrees || has_row || (label != Differs && is_marked);
                is_field(&element.role) && !has_other_mark && is_told && (is_named || !has_row)
            }
        };
        if !is_name_good {
            return Err("its name may mean something else");
        }

        let has_moved = near != Agrees && neighbours.contains(&Differs) && agreeing_neighbours == 0;
        let has_identity = is_named || has_row || is_keyed;
        let is_exact = likeness == Some(Likeness::Same)
            && is_same_role
            && is_in_place
            && [field, link, test_id, id, section, label].iter().all(|it| it.is_unchanged())
            && (has_identity || !has_moved);
        let count_is_same = saved.nth.is_none_or(|[_, count]| count == element.position.count);
        let is_one_of_many = saved.field.ends_with("[]");
        if !count_is_same && (!is_named || (is_one_of_many && id != Agrees)) {
            return Err("it is not known which of its twins it is");
        }
        let is_singled_out = has_identity || section == Agrees || label == Agrees;
        let has_left_its_place = !is_in_place && !has_row && id != Agrees;
        if saved.shared
            && !is_exact
            && (has_left_its_place || has_other_mark || label == Differs || !is_singled_out)
        {
            return Err("it may be another of the same name");
        }
        if !is_exact && support < if is_same_role { 1 } else { 2 } {
            return Err("too little else agrees");
        }
        let likeness_points = 2 * i32::from(likeness == Some(Likeness::Same));
        let points =
            points + likeness_points + 2 * (i32::from(has_likely_role) + i32::from(is_in_place));
        Ok(Case { points, is_exact: is_exact && count_is_same, has_same_id: id == Agrees })
    }

    pub fn choose<'a>(&self, elements: &'a [Target]) -> Choice<'a> {
        let (mut cases, mut refused) = (Vec::new(), Vec::new());
        for element in elements {
            match element.locator.as_deref().map(|locator| self.weigh(locator)) {
                Some(Ok(case)) => cases.push((element, case)),
                Some(Err(why)) => refused.push((element, why)),
                None => refused.push((element, "its name means something else")),
            }
        }
        let Some(best) = cases.iter().map(|(_, case)| case.points).max() else {
            let name = template::fill(&self.saved.name, self.values);
            refused.sort_by_cached_key(|(element, _)| {
                let alike = (100.0 * names::overlap(&name, &element.name)) as u32;
                (
                    element.locator.is_none(),
                    std::cmp::Reverse(alike),
                    element.role != self.saved.role,
                )
            });
            refused.truncate(NEAREST);
            return Choice::None(refused);
        };
        cases.retain(|(_, case)| best - case.points < CLEAR_LEAD);
        let tied: Vec<&Target> = cases.iter().map(|(element, _)| *element).collect();
        // Twins that were there when it was saved are told apart as they were then.
        if let (Some([number, count]), [_, _, ..]) = (self.saved.nth, &cases[..]) {
            let is_in_turn = |element: &Target| {
                element.locator.as_ref().is_some_and(|it| it.element.position.index + 1 == number)
            };
            let has_id = cases.iter().any(|(_, case)| case.has_same_id);
            cases.retain(|(element, case)| match has_id {
                true => case.has_same_id,
                false => case.is_exact && is_in_turn(element),
            });
            cases.truncate(if tied.len() <= count { 2 } else { 0 });
        }
        match &cases[..] {
            [(element, Case { is_exact: true, .. })] => Choice::Exact(element),
            [(element, _)] => Choice::Healed(element),
            _ => Choice::Tie(tied),
        }
    }

    /// Whether keys that were meant for the saved element may go to this one.
    pub fn may_take_keys(&self, element: &Target) -> bool {
        let saved = self.saved;
        if !saved.tag.is_empty() {
            return element.locator.as_deref().is_some_and(|locator| self.weigh(locator).is_ok());
        }
        let name = element.locator.as_ref().map_or("", |locator| &locator.element.name);
        saved.roles().contains(&element.role.as_str())
            && self.means_same(&saved.name, name) != Differs
    }
}
