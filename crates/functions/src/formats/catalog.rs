//! Finding formats and informats by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::definition::Definition;
use super::name::Name;
use super::user::{Defined, UserFormat, UserInformat};
use super::{Format, FormatError, Informat, Kind, format, informat, read, write};

/// The most formats that one may reach through the `[format]` labels of itself and of those.
const MAX_NESTED: usize = 200;

/// The formats and informats of a session: SAS's own, and those that PROC FORMAT defined.
#[derive(Clone, Debug)]
pub struct Formats {
    defined: BTreeMap<(Kind, String), Arc<Defined>>,
    missing: char,
}

impl Default for Formats {
    fn default() -> Self {
        Self { defined: BTreeMap::new(), missing: '.' }
    }
}

impl Serialize for Formats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Vec::from_iter(self.definitions()), self.missing).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Formats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (definitions, missing) = Deserialize::deserialize(deserializer)?;
        Self::of(definitions, missing).map_err(de::Error::custom)
    }
}

impl Formats {
    /// Those that have these [definitions](Self::definitions) and this [missing](Self::missing) character.
    pub fn of(definitions: Vec<Definition>, missing: char) -> Result<Self, FormatError> {
        let mut formats = Self { missing, ..Self::default() };
        definitions.into_iter().try_for_each(|definition| formats.define(definition)).map(|()| formats)
    }

    /// The format with a name such as `date9.`, `$char20.` or `8.2`, in any letter case.
    pub fn format(&self, name: &str) -> Result<Format, FormatError> {
        self.nested_format(name, &mut 0)
    }

    /// The informat with a name such as `yymmdd10.`, in any letter case.
    pub fn informat(&self, name: &str) -> Result<Informat, FormatError> {
        self.nested_informat(name, &mut 0)
    }

    /// Adds a format or informat, in place of any of that name. Those already looked up stay as they were.
    pub fn define(&mut self, definition: Definition) -> Result<(), FormatError> {
        let defined = Defined::new(definition)?;
        self.defined.insert((defined.definition.kind, defined.definition.name.clone()), Arc::new(defined));
        Ok(())
    }

    /// Everything that was defined: the formats, then the informats, each in order of name.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.defined.values().map(|defined| &defined.definition)
    }

    /// The character that stands for the plain missing value: the MISSING= option.
    pub fn missing(&self) -> char {
        self.missing
    }

    /// Sets the MISSING= option, for the formats that are looked up from now on.
    pub fn set_missing(&mut self, missing: char) {
        self.missing = missing;
    }

    /// `reached` counts the formats that labels have named so far.
    fn nested_format(&self, name: &str, reached: &mut usize) -> Result<Format, FormatError> {
        let name = Name::parse(Kind::Format, name)?;
        if let Some(builtin) = write::find(&name.stem) {
            return Ok(Format::new(&name, builtin.size(&name)?, format::Body::Builtin(builtin.body), self.missing));
        }
        let defined = self.find(Kind::Format, &name, write::names())?;
        let nested = nested(defined, reached, |name, reached| self.nested_format(name, reached))?;
        let user = UserFormat::new(Arc::clone(defined), nested);
        let size = name.size(user.widths(), usize::MAX)?;
        Ok(Format::new(&name, size, format::Body::User(Arc::new(user)), self.missing))
    }

    fn nested_informat(&self, name: &str, reached: &mut usize) -> Result<Informat, FormatError> {
        let name = Name::parse(Kind::Informat, name)?;
        if let Some(builtin) = read::find(&name.stem) {
            return Ok(Informat::new(&name, builtin.size(&name)?, informat::Body::Builtin(builtin.body)));
        }
        let defined = self.find(Kind::Informat, &name, read::names())?;
        let nested = nested(defined, reached, |name, reached| self.nested_informat(name, reached))?;
        let user = UserInformat::new(Arc::clone(defined), nested);
        let size = name.size(user.widths(), read::MAX_DECIMALS)?;
        Ok(Informat::new(&name, size, informat::Body::User(Arc::new(user))))
    }

    fn find<'a>(
        &'a self,
        kind: Kind,
        name: &Name,
        builtin: impl Iterator<Item = &'static str>,
    ) -> Result<&'a Arc<Defined>, FormatError> {
        self.defined.get(&(kind, name.stem.clone())).ok_or_else(|| {
            let own = self.defined.keys().filter(|(other, _)| *other == kind).map(|(_, name)| name.as_str());
            name.unknown(builtin.map(|name| -> &'a str { name }).chain(own))
        })
    }
}

/// Looks up what a definition's labels name. That waits until it is used, so definitions may come in any order.
fn nested<T>(
    defined: &Defined,
    reached: &mut usize,
    look_up: impl Fn(&str, &mut usize) -> Result<T, FormatError>,
) -> Result<Vec<T>, FormatError> {
    *reached += defined.nested.len();
    if *reached > MAX_NESTED {
        let Definition { kind, name, .. } = &defined.definition;
        return Err(FormatError::Nesting { kind: *kind, name: name.clone(), limit: MAX_NESTED });
    }
    defined.nested.iter().map(|name| look_up(name, reached)).collect()
}
