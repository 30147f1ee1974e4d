//! Bringing what a model sent into the form that a schema asks for. The validator judges each form that is tried.

use serde_json::{Map, Value};
use tabwright_core::schema::{Rule, Schema, Violation};

use super::parts::{self, Part};
use super::{MAX_DEPTH, wording};

/// Branches and references can multiply the work of one check.
const MAX_STEPS: usize = 1 << 21;

/// Fills in defaults and respells values, then validates. The error names the parameter at fault.
pub(super) fn fit(schema: &Value, params: &mut Value) -> Result<(), String> {
    let (parts, validators) = parts::compile(schema)?;
    let mut fitter = Fitter { parts: &parts, validators: &validators, steps: 0, may_respell: true };
    fitter.fit(0, params, "params", 0)
}

/// In the methods, `place` is a part's place in the list, and `at` names the value.
struct Fitter<'a> {
    parts: &'a [Part<'a>],
    validators: &'a [Schema],
    steps: usize,
    may_respell: bool,
}

impl Fitter<'_> {
    fn fit(
        &mut self,
        place: usize,
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        self.reshape(place, value, at, depth)?;
        let violations = self.validate(place, value, at, depth)?;
        violations.first().map_or(Ok(()), |first| Err(wording::describe(first, self.parts, at)))
    }

    fn reshape(
        &mut self,
        place: usize,
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        self.take_step(at, depth)?;
        let part = &self.parts[place];
        for &other in &part.all_of {
            self.reshape(other, value, at, depth + 1)?;
        }
        for branches in &part.any_of {
            self.choose_branch(branches, value, at, depth + 1)?;
        }
        self.respell(place, value, at, depth)?;
        match value {
            Value::Object(fields) => self.reshape_fields(part, fields, at, depth + 1),
            Value::Array(items) => items.iter_mut().enumerate().try_for_each(|(index, item)| {
                let Some(place) = part.item(index) else { return Ok(()) };
                self.reshape(place, item, &format!("{at}[{index}]"), depth + 1)
            }),
            _ => Ok(()),
        }
    }

    fn reshape_fields(
        &mut self,
        part: &Part,
        fields: &mut Map<String, Value>,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        for (name, property) in part.source["properties"].as_object().into_iter().flatten() {
            // Models send null for a parameter that they mean to leave out.
            if fields.get(name) == Some(&Value::Null)
                && let Some(place) = part.property(name)
                && !self.validate(place, &Value::Null, at, depth)?.is_empty()
            {
                fields.shift_remove(name);
            }
            if let Some(default) = property.get("default").filter(|default| !default.is_null()) {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
        fields.iter_mut().try_for_each(|(name, field)| {
            let Some(place) = part.property(name) else { return Ok(()) };
            self.reshape(place, field, &format!("{at}.{name}"), depth)
        })
    }

    /// A branch that fits the value as it is wins over one that fits a respelling.
    fn choose_branch(
        &mut self,
        branches: &[usize],
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        let may_respell = self.may_respell;
        let mut reasons = Vec::new();
        for respelling in [false, true].into_iter().take(1 + usize::from(may_respell)) {
            reasons.clear();
            for &branch in branches {
                let mut candidate = value.clone();
                self.may_respell = respelling;
                let outcome = self.fit(branch, &mut candidate, at, depth);
                self.may_respell = may_respell;
                match outcome {
                    Ok(()) => {
                        *value = candidate;
                        return Ok(());
                    }
                    Err(why) if self.steps > MAX_STEPS => return Err(why),
                    Err(why) => reasons.push(why),
                }
            }
        }
        reasons.dedup();
        Err(reasons.join(", or ").chars().take(500).collect())
    }

    fn respell(
        &mut self,
        place: usize,
        value: &mut Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        if self.may_respell
            && let Some(other) = other_spelling(value)
            && !self.is_right_kind(place, value, at, depth)?
            && self.is_right_kind(place, &other, at, depth)?
        {
            *value = other;
        }
        // JSON Schema takes 2.0 for an integer, and an adapter in Rust does not.
        let part = &self.parts[place];
        if let Some(whole) = as_integer(value)
            && (part.choices().contains(&whole)
                || part.types().any(|kind| kind == "integer")
                    && part.types().all(|kind| kind != "number"))
        {
            *value = whole;
        }
        Ok(())
    }

    /// Whether the type and the choices allow the value, whatever its size or contents.
    fn is_right_kind(
        &mut self,
        place: usize,
        value: &Value,
        at: &str,
        depth: usize,
    ) -> Result<bool, String> {
        let is_about_kind = |violation: &Violation| {
            violation.path.is_empty()
                && matches!(violation.rule, Rule::Type | Rule::Choice)
                && parts::place_of(&violation.subschema) == Some(place)
        };
        Ok(!self.validate(place, value, at, depth)?.iter().any(is_about_kind))
    }

    fn validate(
        &mut self,
        place: usize,
        value: &Value,
        at: &str,
        depth: usize,
    ) -> Result<Vec<Violation>, String> {
        self.count_steps(place, value, at, depth)?;
        Ok(self.validators[place].violations(value))
    }

    /// The validator cannot be stopped, and pages supply schemas too. So the most that it could do is counted first.
    fn count_steps(
        &mut self,
        place: usize,
        value: &Value,
        at: &str,
        depth: usize,
    ) -> Result<(), String> {
        self.take_step(at, depth)?;
        let part = &self.parts[place];
        let mut count = |place: Option<usize>, value| {
            place.map_or(Ok(()), |place| self.count_steps(place, value, at, depth + 1))
        };
        let mut others = part.all_of.iter().chain(part.any_of.iter().flatten());
        others.try_for_each(|&other| count(Some(other), value))?;
        let mut fields = value.as_object().into_iter().flatten();
        fields.try_for_each(|(name, field)| count(part.property(name), field))?;
        let mut items = value.as_array().into_iter().flatten().enumerate();
        items.try_for_each(|(index, item)| count(part.item(index), item))
    }

    /// Going too deep uses up every step, so that no other branch is tried.
    fn take_step(&mut self, at: &str, depth: usize) -> Result<(), String> {
        self.steps += if depth > 2 * MAX_DEPTH { MAX_STEPS } else { 1 };
        if self.steps > MAX_STEPS {
            return Err(format!("{at} is too deep or too large to check"));
        }
        Ok(())
    }
}

/// What else a model may have meant by `value`.
fn other_spelling(value: &Value) -> Option<Value> {
    match value {
        Value::String(text) => serde_json::from_str(text).ok(),
        Value::Number(number) if !number.is_f64() => Some(number.to_string().into()),
        _ => None,
    }
}

/// The integer that a number written with a zero fraction stands for, if it does so exactly.
fn as_integer(value: &Value) -> Option<Value> {
    let real = value.as_f64().filter(|_| value.is_f64())?;
    (real.fract() == 0.0 && real.abs() < 9e15).then(|| (real as i64).into())
}
