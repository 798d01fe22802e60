//! The flag of each conversion option.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::builder::ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::diagnostic::Code;
use crate::math::UpAxis;
use crate::options::{
    ClipFileList, ClipFiles, ClipSettings, Cut, Formats, ForwardAxis, MaterialSettings,
    MeshFileList, NeutralPose, Options, RestPose, Socket, is_positive, with_options,
};
use crate::runtime::humanoid::BodyPart;

/// The options that the command line sets.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct OptionFlags(pub Options);

/// How an option of this type is given on the command line.
trait FlagValue: Clone + Send + Sync + 'static {
    /// `None` for a type that has no flag, and is set in `rigbake.toml`.
    fn parser() -> Option<ValueParser> {
        None
    }

    fn declare(flag: Arg) -> Vec<Arg> {
        Vec::from_iter(Self::parser().map(|parser| flag.value_parser(parser)))
    }

    fn read(matches: &ArgMatches, name: &str) -> Option<Self> {
        Self::parser().and_then(|_| matches.get_one(name).cloned())
    }
}

/// A switch has two flags, so that either state can win over `rigbake.toml`.
impl FlagValue for bool {
    fn declare(flag: Arg) -> Vec<Arg> {
        let name = flag.get_id().to_string();
        let off = Arg::new(format!("no-{name}"))
            .long(format!("no-{name}"))
            .help(format!("The opposite of --{name}"));
        [flag.value_name(None), off.overrides_with(name)]
            .map(|flag| flag.action(ArgAction::SetTrue))
            .into()
    }

    fn read(matches: &ArgMatches, name: &str) -> Option<Self> {
        let is_on = matches.get_flag(name);
        (is_on || matches.get_flag(&format!("no-{name}"))).then_some(is_on)
    }
}

impl FlagValue for UpAxis {
    fn parser() -> Option<ValueParser> {
        Some((|text: &str| Self::named(text).ok_or("expected x, y or z")).into())
    }

    fn declare(flag: Arg) -> Vec<Arg> {
        vec![flag.value_name("x|y|z").value_parser(Self::parser())]
    }
}

impl FlagValue for RestPose {
    fn parser() -> Option<ValueParser> {
        let named = |text: &str| match text {
            "auto" => Ok(Self::Auto),
            "file" => Ok(Self::File),
            "bind" => Ok(Self::Bind),
            _ => Err("expected auto, file or bind"),
        };
        Some(named.into())
    }

    fn declare(flag: Arg) -> Vec<Arg> {
        vec![flag.value_name("auto|file|bind").value_parser(Self::parser())]
    }
}

impl FlagValue for ForwardAxis {
    fn parser() -> Option<ValueParser> {
        Some(Self::named.into())
    }

    fn declare(flag: Arg) -> Vec<Arg> {
        vec![flag.allow_hyphen_values(true).value_parser(Self::parser())]
    }
}

impl FlagValue for Formats {
    fn parser() -> Option<ValueParser> {
        Some(Self::named.into())
    }
}

impl FlagValue for ClipFileList {
    fn declare(flag: Arg) -> Vec<Arg> {
        vec![flag.num_args(1..).action(ArgAction::Append).value_parser(ValueParser::path_buf())]
    }

    fn read(matches: &ArgMatches, name: &str) -> Option<Self> {
        Some(matches.get_many::<PathBuf>(name)?.map(ClipFiles::new).into())
    }
}

impl FlagValue for MeshFileList {
    fn declare(flag: Arg) -> Vec<Arg> {
        ClipFileList::declare(flag)
    }

    fn read(matches: &ArgMatches, name: &str) -> Option<Self> {
        Some(matches.get_many::<PathBuf>(name)?.into())
    }
}

impl FlagValue for f64 {
    fn parser() -> Option<ValueParser> {
        let positive = |text: &str| {
            text.parse()
                .ok()
                .filter(|&number: &f64| is_positive(number))
                .ok_or("expected a positive number")
        };
        Some(positive.into())
    }
}

impl FlagValue for u32 {
    fn parser() -> Option<ValueParser> {
        Some(clap::value_parser!(u32).range(1..).into())
    }
}

impl FlagValue for String {
    fn parser() -> Option<ValueParser> {
        Some(ValueParser::string())
    }
}

impl FlagValue for BTreeMap<BodyPart, String> {}
impl FlagValue for NeutralPose {}
impl FlagValue for Vec<Socket> {}
impl FlagValue for Vec<Cut> {}
impl FlagValue for Vec<ClipSettings> {}
impl FlagValue for Vec<MaterialSettings> {}
/// `--allow` takes a glob too, so it is declared with the other flags.
impl FlagValue for Vec<Code> {}

fn flag_name(field: &str) -> String {
    field.replace('_', "-")
}

macro_rules! declare_flags {
    ($($(#[doc = $doc:literal])* $field:ident($argument:ident: $given:ty) as $stored:ty;)*) => {
        fn flags() -> Vec<Arg> {
            let mut flags = Vec::new();
            $(let name = flag_name(stringify!($field));
            let flag = Arg::new(&name).long(name).value_name(stringify!($argument).to_uppercase());
            flags.extend(<$stored>::declare(flag.help(concat!($($doc),*).trim().trim_end_matches('.'))));)*
            flags
        }

        fn options(matches: &ArgMatches) -> Options {
            Options { $($field: <$stored>::read(matches, &flag_name(stringify!($field))),)* }
        }
    };
}
with_options!(declare_flags);

impl Args for OptionFlags {
    fn augment_args(command: Command) -> Command {
        let bounds = ["max-position-error", "max-angle-error"];
        command.args(flags()).mut_arg("lossless", |flag| flag.conflicts_with_all(bounds))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(options(matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = options(matches).over(&self.0);
        Ok(())
    }
}
