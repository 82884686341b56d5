//! The DATA step's functions, for the names that DataFusion does not have.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{Array, ArrayRef, AsArray, StringViewBuilder};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::common::{Result, exec_err, plan_err};
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::functions_aggregate::stddev::stddev_udaf;
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature, Volatility,
};
use datafusion::sql::sqlparser::ast;
use maser_engine::kernels::{doubles, numbers, value_type};
use maser_engine::{Column, Context, Kind, Level};
use maser_functions::{Call, Effect, Environment, Fault, Formats, Function, Param, Returns, Site, Value, function};
use maser_missing::MISSING;

use crate::arrays::in_type;
use crate::dates::datepart;

/// The DATA step's ROUND, which takes a unit where DataFusion's takes a number of decimals.
const ROUND_TO: &str = "round_to";

/// Functions of a date, which take a timestamp for its date.
const DATE_PARTS: [&str; 6] = ["year", "qtr", "month", "week", "day", "weekday"];

/// What the DATA step's functions know of their session.
#[derive(Clone)]
pub struct Surroundings {
    /// The formats that PUT may name.
    pub formats: Arc<Formats>,
    /// The SAS datetime that TODAY and its kin report.
    pub now: f64,
}

/// Makes `round(x, 0.01)` a call of [`ROUND_TO`], since a fraction is no number of decimals.
pub(crate) fn round_to_fractions(statement: &mut ast::Statement) {
    _ = ast::visit_expressions_mut(statement, |expression| {
        if let ast::Expr::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. }) = expression
            && name.to_string() == "round"
            && let [_, ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(ast::Expr::Value(unit)))] = &list.args[..]
            && matches!(&unit.value, ast::Value::Number(digits, _) if digits.contains(['.', 'e', 'E']))
        {
            *name = vec![ast::Ident::new(ROUND_TO)].into();
        }
        ControlFlow::<()>::Continue(())
    });
}

/// Adds the function of this name, if the DATA step has one that keeps no state and the session has none.
pub(crate) fn offer(state: &mut SessionState, ctx: &Context, surroundings: &Surroundings, name: &str) -> Result<()> {
    if name == "datepart" {
        return state.register_udf(Arc::new(datepart())).map(drop);
    }
    let name = if name == "round" { ROUND_TO } else { name };
    if state.udf(name).is_ok() || state.udaf(name).is_ok() || state.udwf(name).is_ok() {
        return Ok(());
    }
    if name == "std" {
        return state.register_udaf(Arc::new(stddev_udaf().as_ref().clone().with_aliases(["std"]))).map(drop);
    }
    let found = function(match name {
        "put" => "putn",
        ROUND_TO => "round",
        other => other,
    });
    let Some(function) = found.filter(|function| is_offered(function)) else { return Ok(()) };
    let borrowed = Borrowed {
        name: name.to_owned(),
        function,
        signature: Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], Volatility::Immutable),
        ctx: ctx.clone(),
        surroundings: surroundings.clone(),
        has_noted: AtomicBool::new(false),
    };
    state.register_udf(Arc::new(ScalarUDF::new_from_impl(borrowed))).map(drop)
}

/// The name of every function that a query could call, in order.
pub(crate) fn known_names(state: &SessionState) -> BTreeSet<&str> {
    let own = state.scalar_functions().keys().chain(state.aggregate_functions().keys());
    let own = own.chain(state.window_functions().keys()).map(String::as_str);
    let borrowed = maser_functions::functions().filter(|function| is_offered(function));
    own.chain(borrowed.map(|function| -> &str { function.name })).collect()
}

fn is_offered(function: &Function) -> bool {
    function.effect_with(&[true]) == Effect::Pure
}

struct Borrowed {
    name: String,
    function: &'static Function,
    signature: Signature,
    ctx: Context,
    surroundings: Surroundings,
    /// Whether the log has been told of an invalid argument.
    has_noted: AtomicBool,
}

/// One argument's values, in which null is missing or blank.
enum Argument {
    Numbers(ScalarBuffer<f64>),
    /// With all their digits, for a function that may print them.
    Integers(ArrayRef),
    Text(ArrayRef),
}

impl Argument {
    fn value(&self, row: usize) -> Value<'_> {
        match self {
            Self::Numbers(numbers) => Value::Number(numbers[row]),
            Self::Integers(integers) if integers.is_null(row) => Value::Number(MISSING),
            Self::Integers(integers) => match integers.as_primitive::<Int64Type>().value(row) {
                exact if exact.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => Value::Integer(exact.into()),
                small => Value::Number(small as f64),
            },
            Self::Text(text) => Value::Text(if text.is_null(row) { "" } else { text.as_string_view().value(row) }),
        }
    }
}

fn kind(data_type: &DataType) -> Kind {
    Column::new("", data_type.clone()).kind()
}

impl Borrowed {
    /// PUT is PUTC for text and PUTN for a number.
    fn function(&self, first: Option<&DataType>) -> &'static Function {
        let is_text_put = self.name == "put" && first.map(kind) == Some(Kind::Text);
        function("putc").filter(|_| is_text_put).unwrap_or(self.function)
    }

    fn argument(&self, param: Option<Param>, array: &ArrayRef) -> crate::Result<Argument> {
        Ok(match array.data_type() {
            other if matches!(param, Some(Param::Text | Param::Padded)) || kind(other) == Kind::Text => {
                Argument::Text(in_type(array, &DataType::Utf8View)?)
            }
            DataType::Int64 if param != Some(Param::Number) => Argument::Integers(array.clone()),
            DataType::Timestamp(..) if DATE_PARTS.contains(&self.name.as_str()) => {
                Argument::Numbers(numbers(&in_type(array, &DataType::Date32)?))
            }
            // Under a null that an operator made there may be any number.
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>().iter();
                Argument::Numbers(values.map(|value| value.unwrap_or(MISSING)).collect())
            }
            other => Argument::Numbers(numbers(&in_type(array, value_type(other))?)),
        })
    }
}

impl ScalarUDFImpl for Borrowed {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        let (function, name) = (self.function(arguments.first()), self.name.to_uppercase());
        if arguments.len() < function.required {
            return plan_err!("{name} needs {} arguments, and has {}", function.required, arguments.len());
        }
        if arguments.len() == 1 && function.repeats && function.params.len() == 1 && function.returns == Returns::Number
        {
            return plan_err!("{name} works across the values of one row, and is not a function of groups");
        }
        for (position, data_type) in arguments.iter().enumerate() {
            let wanted = match (function.param(position), kind(data_type)) {
                (None, _) => return plan_err!("{name} takes at most {} arguments", function.params.len()),
                _ if data_type.is_null() => continue,
                (Some(Param::Number), Kind::Text) => "a number",
                (Some(Param::Text | Param::Padded), Kind::Number) => "text",
                (_, Kind::Binary | Kind::Other) => "a number or text",
                _ => continue,
            };
            return plan_err!("argument {} of {name} must be {wanted}", position + 1);
        }
        Ok(if function.returns == Returns::Number { DataType::Float64 } else { DataType::Utf8View })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let rows = call.number_rows;
        let arrays = call.args.into_iter().map(|argument| argument.into_array(rows)).collect::<Result<Vec<_>>>()?;
        let function = self.function(arrays.first().map(|array| array.data_type()));
        let arguments = arrays.iter().enumerate().map(|(at, array)| self.argument(function.param(at), array));
        let arguments: Vec<Argument> = arguments.collect::<crate::Result<_>>()?;
        let mut env = Environment::new(self.surroundings.formats.clone(), self.surroundings.now, 0);
        env.supervisor = maser_step::supervisor(&self.ctx);
        let (mut site, mut out, mut args) = (Site::default(), String::new(), Vec::new());
        let (mut results, mut texts) = (Vec::new(), StringViewBuilder::new());
        for row in 0..rows {
            out.clear();
            args.clear();
            args.extend(arguments.iter().map(|argument| argument.value(row)));
            let outcome =
                function.call(&mut Call { args: &args, out: &mut out, site: &mut site, env: &mut env, host: None });
            // One call may take long, and may have failed because of the cancel.
            self.ctx.check().map_err(crate::Error::from)?;
            let number = match outcome {
                Ok(number) => number,
                Err(Fault::Fatal(reason)) => return exec_err!("{reason}"),
                Err(Fault::Invalid) => {
                    if !self.has_noted.swap(true, Ordering::Relaxed) {
                        self.ctx
                            .log(Level::Note, &format!("{} was given an invalid argument.", self.name.to_uppercase()));
                    }
                    MISSING
                }
            };
            match function.returns {
                Returns::Number => results.push(number),
                _ => texts.append_option(Some(out.trim_end_matches(' ')).filter(|text| !text.is_empty())),
            }
        }
        Ok(ColumnarValue::Array(if function.returns == Returns::Number {
            doubles(results)
        } else {
            Arc::new(texts.finish())
        }))
    }
}

impl PartialEq for Borrowed {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Borrowed {}

impl Hash for Borrowed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Borrowed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
