//! Engine files: TOML that starts from a preset and changes what it names.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use toml::{Spanned, Value};

use super::{Engine, PARAMETERS, Parameter};

const FORMAT_VERSION: i64 = 1;
const MAX_FILE_BYTES: usize = 1 << 16;

/// The engines that have names.
pub const PRESETS: [(&str, Engine); 4] =
    [("standard", Engine::STANDARD), ("medium", Engine::MEDIUM), ("small", Engine::SMALL), ("paper", Engine::PAPER)];

/// What the first release did not have. Its files that name all else describe a whole engine, which has none of these.
const LATER_PARAMETERS: [&str; 9] = [
    "minor_key_words",
    "table_operators",
    "pipeline_patterns",
    "merge_taps",
    "sequencers",
    "instructions",
    "sequencer_registers",
    "sequencer_words",
    "memory_ports",
];

/// Why an engine description is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EngineError(String);

impl Engine {
    pub fn preset(name: &str) -> Option<Engine> {
        PRESETS.into_iter().find(|(preset, _)| *preset == name).map(|(_, engine)| engine)
    }

    /// Whether hardware can be built from these sizes.
    pub fn check(&self) -> Result<(), EngineError> {
        PARAMETERS.iter().try_for_each(|parameter| parameter.check((parameter.get)(self) as i64).map(drop))?;
        for (name, most, reason) in self.ceilings() {
            let value = (parameter(name)?.get)(self);
            if value > most {
                return Err(EngineError(format!("`{name}` must be at most {most} ({reason}), not {value}")));
            }
        }
        Ok(())
    }

    /// Changes one parameter within its own range. [`Engine::check`] then judges the whole.
    pub fn set(&mut self, name: &str, value: i64) -> Result<(), EngineError> {
        let parameter = parameter(name)?;
        (parameter.set)(self, parameter.check(value)?);
        Ok(())
    }

    /// The same with one parameter changed, or at its most. It panics on any other value that the parameter does not take.
    pub fn with(&self, parameter: &Parameter, value: usize) -> Self {
        let mut engine = self.clone();
        engine.set(parameter.name, value.min(parameter.most) as i64).expect("the parameter takes the value");
        engine
    }

    /// Lowers each parameter that is not `kept` to the most that the others allow.
    pub fn shrink(&mut self, kept: impl Fn(&str) -> bool) {
        for (name, most, _) in self.ceilings().into_iter().filter(|(name, ..)| !kept(name)) {
            let parameter = Parameter::named(name).expect("each ceiling is a parameter's");
            (parameter.set)(self, (parameter.get)(self).min(most));
        }
    }
}

impl Parameter {
    pub fn named(name: &str) -> Option<&'static Parameter> {
        PARAMETERS.iter().find(|parameter| parameter.name == name)
    }

    fn check(&self, value: i64) -> Result<usize, EngineError> {
        let Parameter { name, least, most, power_of_two, .. } = *self;
        let kind = if power_of_two { "a power of two" } else { "a whole number" };
        usize::try_from(value)
            .ok()
            .filter(|value| (least..=most).contains(value) && (value.is_power_of_two() || !power_of_two))
            .ok_or_else(|| EngineError(format!("`{name}` must be {kind} from {least} to {most}, not {value}")))
    }
}

fn parameter(name: &str) -> Result<&'static Parameter, EngineError> {
    Parameter::named(name).ok_or_else(|| {
        let names: Vec<_> = PARAMETERS.iter().map(|parameter| parameter.name).collect();
        EngineError(format!("an engine has no `{}`; it has base, {}", name.escape_debug(), names.join(", ")))
    })
}

impl FromStr for Engine {
    type Err = EngineError;

    fn from_str(text: &str) -> Result<Self, EngineError> {
        if text.len() > MAX_FILE_BYTES {
            return Err(EngineError(format!("an engine file must be at most {MAX_FILE_BYTES} bytes")));
        }
        let mut entries: BTreeMap<String, Spanned<Value>> =
            toml::from_str(text).map_err(|error| EngineError(error.to_string()))?;
        let at = |entry: &Spanned<Value>, message: String| {
            EngineError(format!("line {}: {message}", text[..entry.span().start].matches('\n').count() + 1))
        };
        if let Some(version) = entries.remove("version").filter(|v| v.get_ref().as_integer() != Some(FORMAT_VERSION)) {
            return Err(at(&version, format!("`version` must be {FORMAT_VERSION}, not {}", version.get_ref())));
        }
        let mut engine = match entries.remove("base") {
            None => Engine::STANDARD,
            Some(base) => base.get_ref().as_str().and_then(Engine::preset).ok_or_else(|| {
                at(
                    &base,
                    format!("`base` must be \"standard\", \"medium\", \"small\" or \"paper\", not {}", base.get_ref()),
                )
            })?,
        };
        let (later, first): (Vec<&Parameter>, _) = PARAMETERS.iter().partition(|p| LATER_PARAMETERS.contains(&p.name));
        if first.iter().all(|parameter| entries.contains_key(parameter.name)) {
            later.iter().for_each(|parameter| (parameter.set)(&mut engine, (parameter.get)(&Engine::SMALL)));
        }
        for (name, entry) in &entries {
            let set = match entry.get_ref() {
                Value::Integer(value) => engine.set(name, *value),
                other => parameter(name).and_then(|Parameter { least, most, .. }| {
                    Err(EngineError(format!("`{name}` must be a whole number from {least} to {most}, not {other}")))
                }),
            };
            set.map_err(|error| at(entry, error.0))?;
        }
        // What the file leaves to its base shrinks to suit what it names.
        engine.shrink(|name| entries.contains_key(name));
        engine.check().map(|()| engine)
    }
}

/// An engine file that names every parameter.
impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "version = {FORMAT_VERSION}")?;
        PARAMETERS.iter().try_for_each(|parameter| writeln!(f, "{} = {}", parameter.name, (parameter.get)(self)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        text.parse::<Engine>().unwrap_err().to_string()
    }

    #[test]
    fn presets_are_sound_and_survive_their_own_text() {
        for (_, engine) in PRESETS {
            assert_eq!(engine.to_string().parse(), Ok(engine));
        }
    }

    #[test]
    fn a_file_changes_only_what_it_names() {
        let engine: Engine = "base = \"small\"\nkeys = 64".parse().unwrap();
        assert_eq!(engine, Engine { keys: 64, ..Engine::SMALL });
        assert_ne!(engine.fingerprint(), Engine::SMALL.fingerprint());
    }

    #[test]
    fn inherited_sizes_shrink_to_fit() {
        let engine: Engine = "lanes = 1".parse().unwrap();
        assert_eq!((engine.dividers, engine.multipliers), (1, 2));
    }

    #[test]
    fn a_wrong_field_is_named_with_its_range() {
        assert_eq!(refusal("\nkeys = 1000"), "line 2: `keys` must be a power of two from 16 to 1048576, not 1000");
        assert_eq!(refusal("lanes = \"2\""), "line 1: `lanes` must be a whole number from 1 to 24, not \"2\"");
        assert_eq!(refusal("version = 2"), "line 1: `version` must be 1, not 2");
        assert_eq!(refusal("lanes = 1\ndividers = 2"), "`dividers` must be at most 1 (one for each of `lanes`), not 2");
        assert!(refusal("kyes = 16").starts_with("line 1: an engine has no `kyes`; it has base, word_bits"));
    }
}
