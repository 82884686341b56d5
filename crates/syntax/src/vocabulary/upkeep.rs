//! The options of the statements that look after tables, and those that many statements share.

use super::{Options, words};

/// Statements that give no result, and read no rows through WHERE.
const WITHOUT_SHARED_OPTIONS: &str = "load table droptable promote where compute dropcolumn createtable set lifetime purgetemptables serverterm store replay free";

impl Options {
    /// The options that a statement of PROC IMSTAT shares with others, by its keyword in lower case.
    pub fn shared(keyword: &str) -> Self {
        let built = match keyword {
            _ if words(WITHOUT_SHARED_OPTIONS).any(|word| word == keyword) => "",
            "save" => "tempnames= tempexpress=",
            "tableinfo" | "distributioninfo" | "serverinfo" => "save= setsize noprint",
            "update" | "deleterows" => "save= noprint tempnames= tempexpress=",
            _ => "save= setsize noprint tempnames= tempexpress=",
        };
        Self { built, aliases: "tn:tempnames te:tempexpress", ..Self::none("a statement") }
    }

    pub(super) fn of_upkeep(keyword: &str) -> Option<Self> {
        Some(match keyword {
            "update" => UPDATE,
            "deleterows" => DELETEROWS,
            "set" => SET,
            "createtable" => CREATETABLE,
            "schema" => SCHEMA,
            "score" => SCORE,
            "serverinfo" => SERVERINFO,
            "lifetime" => LIFETIME,
            "store" => STORE,
            _ => return None,
        })
    }
}

pub(crate) const UPDATE: Options = Options { built: "code=", aliases: "pgm:code", ..Options::none("UPDATE") };

pub(crate) const DELETEROWS: Options = Options { built: "purge undelete", ..Options::none("DELETEROWS") };

pub(crate) const SET: Options =
    Options { built: "drop nopartition wherewithall", aliases: "nopart:nopartition", ..Options::none("SET") };

pub(crate) const SET_TABLE: Options = Options { built: "tag=", ..Options::none("a table of SET outside a DATA step") };

pub(crate) const CREATETABLE: Options =
    Options { built: "partition= orderby= tag= perm= host= port=", inert: "label", ..Options::none("CREATETABLE") };

pub(crate) const SCHEMA: Options = Options { built: "mode=", ..Options::none("SCHEMA") };

pub(crate) const DIMENSION: Options =
    Options { built: "prefix= tag=", aliases: "name:prefix", ..Options::none("a dimension of SCHEMA") };

pub(crate) const SCORE: Options = Options {
    built: "code= keep= drop= symbols= partition dsretain hashdata temptable out=",
    aliases: "pgm:code tablevars:keep sym:symbols noautoretain:dsretain hash:hashdata data:out",
    ..Options::none("SCORE")
};

pub(crate) const SERVERINFO: Options =
    Options { built: "host= port=", inert: "noranks", ..Options::none("SERVERINFO") };

pub(crate) const SERVERTERM: Options = Options { built: "host= port=", ..Options::none("SERVERTERM") };

pub(crate) const PURGETEMPTABLES: Options = Options { owner: "PURGETEMPTABLES", ..SERVERTERM };

pub(crate) const LIFETIME: Options = Options { built: "mode=", ..Options::none("LIFETIME") };

pub(crate) const STORE: Options =
    Options { built: "separator= nodups", inert: "left", later: "control", ..Options::none("STORE") };
