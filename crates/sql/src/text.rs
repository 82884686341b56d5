//! DataFusion's functions whose text can be far longer than their arguments. They allocate without asking its pool.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, AsArray, BinaryViewArray, Int64Array};
use arrow::compute::cast;
use arrow::compute::kernels::concat_elements::concat_elements_dyn;
use arrow::datatypes::{DataType, Field, FieldRef, Int64Type};
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result, exec_err};
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ExprSchemable, LogicalPlan, Operator, ReturnFieldArgs, ScalarFunctionArgs,
    ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use datafusion::optimizer::AnalyzerRule;
use maser_engine::Budget;

use crate::Error;
use crate::overflow::rewrite_expressions;

/// A constant is copied with every copy of the plan.
const MAX_CONSTANT_BYTES: usize = 16 << 20;
/// A smaller result is counted, as any other, by the operator that keeps it.
const COUNTED_BYTES: usize = 1 << 20;
const MAX_CHARACTER_BYTES: usize = 4;

/// Has those functions, and `||`, ask the budget first. It follows type coercion.
#[derive(Debug)]
pub(crate) struct ReserveText(pub(crate) Budget);

impl AnalyzerRule for ReserveText {
    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        rewrite_expressions(plan, |expression, schema| Ok(self.reserving(expression, schema)))
    }

    fn name(&self) -> &str {
        "reserve_text"
    }
}

impl ReserveText {
    fn reserving(&self, expression: Expr, schema: &DFSchema) -> Transformed<Expr> {
        let are_alike = |left: &Expr, right: &Expr| match (left.get_type(schema), right.get_type(schema)) {
            (Ok(left), Ok(right)) => left == right && (is_text(&left) || is_bytes(&left)),
            _ => false,
        };
        let (function, length, arguments): (_, Length, _) = match expression {
            Expr::ScalarFunction(call) => match length_of(call.name()) {
                Some(length) => (call.func, length, call.args),
                None => return Transformed::no(Expr::ScalarFunction(call)),
            },
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::StringConcat, right }) if are_alike(&left, &right) => {
                let function = ScalarUDF::new_from_impl(Concatenate(Signature::any(2, Volatility::Immutable)));
                (Arc::new(function), joined, vec![*left, *right])
            }
            other => return Transformed::no(other),
        };
        Transformed::yes(
            ScalarUDF::new_from_impl(Reserving { function, length, budget: self.0.clone() }).call(arguments),
        )
    }
}

fn is_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

fn is_bytes(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Binary | DataType::LargeBinary | DataType::BinaryView)
}

/// The most bytes that a function makes of one row of its arguments.
type Length = fn(&[Argument], usize) -> usize;

fn length_of(function: &str) -> Option<Length> {
    let length: Length = match function {
        "concat" => joined,
        "concat_ws" => |given, row| joined(given, row) + given[0].text(row).len() * given.len(),
        "repeat" => |given, row| given[0].text(row).len().saturating_mul(given[1].count(row)),
        "lpad" | "rpad" => |given, row| {
            let is_narrow = given.get(2).is_none_or(|fill| fill.text(row).is_ascii());
            let padding = given[1].count(row).saturating_mul(if is_narrow { 1 } else { MAX_CHARACTER_BYTES });
            padding.saturating_add(given[0].text(row).len())
        },
        "replace" => |given, row| {
            let [text, old, new] = [0, 1, 2].map(|position| given[position].text(row).len());
            (text / old.max(1) + 1).saturating_mul(new.saturating_sub(old)).saturating_add(text)
        },
        "regexp_replace" => |given, row| {
            let (text, new) = (given[0].text(row).len(), given[2].text(row));
            let is_global = given.get(3).is_some_and(|flags| flags.text(row).contains(&b'g'));
            let references = new.iter().filter(|byte| matches!(byte, b'\\' | b'$')).count();
            let inserted = new.len().saturating_mul(if is_global { text + 1 } else { 1 });
            inserted.saturating_add(text.saturating_mul(references + 1))
        },
        _ => return None,
    };
    Some(length)
}

fn joined(given: &[Argument], row: usize) -> usize {
    given.iter().map(|argument| argument.text(row).len()).sum()
}

/// A value for each row, or one for all.
enum Argument {
    Text(BinaryViewArray),
    Count(Int64Array),
}

impl Argument {
    fn of(value: &ColumnarValue) -> Result<Self> {
        let array = match value {
            ColumnarValue::Array(array) => Arc::clone(array),
            ColumnarValue::Scalar(scalar) => scalar.to_array()?,
        };
        Ok(match array.data_type() {
            DataType::Int64 => Self::Count(array.as_primitive::<Int64Type>().clone()),
            other if is_bytes(other) => Self::Text(cast(&array, &DataType::BinaryView)?.as_binary_view().clone()),
            _ => Self::Text(cast(&array, &DataType::Utf8View)?.as_string_view().clone().to_binary_view()),
        })
    }

    fn text(&self, row: usize) -> &[u8] {
        match self {
            Self::Text(texts) => present(texts, row).map_or(&[][..], |row| texts.value(row)),
            Self::Count(_) => &[],
        }
    }

    fn count(&self, row: usize) -> usize {
        match self {
            Self::Count(counts) => present(counts, row).map_or(0, |row| counts.value(row).max(0) as usize),
            Self::Text(_) => 0,
        }
    }
}

/// Where an argument has its value for a row, unless that is null.
fn present(array: &impl Array, row: usize) -> Option<usize> {
    Some(row.min(array.len().checked_sub(1)?)).filter(|&row| array.is_valid(row))
}

#[derive(Debug)]
struct Reserving {
    function: Arc<ScalarUDF>,
    length: Length,
    budget: Budget,
}

impl PartialEq for Reserving {
    fn eq(&self, other: &Self) -> bool {
        self.function == other.function
    }
}

impl Eq for Reserving {}

impl Hash for Reserving {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.function.hash(state);
    }
}

impl ScalarUDFImpl for Reserving {
    fn name(&self) -> &str {
        self.function.name()
    }

    fn signature(&self) -> &Signature {
        self.function.signature()
    }

    fn coerce_types(&self, arguments: &[DataType]) -> Result<Vec<DataType>> {
        self.function.coerce_types(arguments)
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.function.return_type(arguments)
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs<'_>) -> Result<FieldRef> {
        self.function.return_field_from_args(arguments)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let given = call.args.iter().map(Argument::of).collect::<Result<Vec<_>>>()?;
        let is_constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        if is_constant && (self.length)(&given, 0) > MAX_CONSTANT_BYTES {
            return exec_err!("a constant that `{}` makes is limited to {} MiB", self.name(), MAX_CONSTANT_BYTES >> 20);
        }
        let bytes = (0..call.number_rows).map(|row| (self.length)(&given, row)).fold(0, usize::saturating_add);
        if bytes < COUNTED_BYTES {
            return self.function.invoke_with_args(call);
        }
        let reservation = self.budget.reserve(bytes).map_err(Error::from)?;
        let result = self.function.invoke_with_args(call)?;
        drop(reservation);
        if let ColumnarValue::Array(array) = &result {
            self.budget.claim(array.as_ref()).map_err(Error::from)?;
        }
        Ok(result)
    }
}

/// `||`, as a function.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Concatenate(Signature);

impl ScalarUDFImpl for Concatenate {
    fn name(&self) -> &str {
        "concatenate"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn return_field_from_args(&self, arguments: ReturnFieldArgs<'_>) -> Result<FieldRef> {
        let is_nullable = arguments.arg_fields.iter().any(|field| field.is_nullable());
        Ok(Arc::new(Field::new(self.name(), arguments.arg_fields[0].data_type().clone(), is_nullable)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let sides = ColumnarValue::values_to_arrays(&call.args)?;
        Ok(ColumnarValue::Array(concat_elements_dyn(sides[0].as_ref(), sides[1].as_ref())?))
    }
}
