//! Which numbers may be 64-bit integers, and so need more than a double, and which are always whole.

use std::ops::BitOr;

use arrow::datatypes::DataType;
use maser_engine::kernels::value_type;
use maser_syntax::tree::expression::{Constant, Operator};

use crate::callee::Assigns;
use crate::ir::*;

const WHOLE: Exactness = Exactness { wide: false, from_integers: false, computed: false, fractional: false };
const WIDE: Exactness = Exactness { wide: true, ..WHOLE };
const COMPUTED_WHOLE: Exactness = Exactness { computed: true, ..WHOLE };
const COMPUTED: Exactness = Exactness { fractional: true, ..COMPUTED_WHOLE };

impl BitOr for Exactness {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            wide: self.wide | other.wide,
            from_integers: self.from_integers | other.from_integers,
            computed: self.computed | other.computed,
            fractional: self.fractional | other.fractional,
        }
    }
}

pub fn is_integer_column(variable: &Variable) -> bool {
    variable
        .column
        .as_ref()
        .is_some_and(|(_, column)| matches!(value_type(&column.data_type), DataType::Int64 | DataType::UInt64))
}

/// What a numeric expression may give.
pub fn exactness_of(program: &Program, expr: &Expr) -> Exactness {
    let of_any = |all: &[Expr]| all.iter().map(|expr| exactness_of(program, expr)).fold(WHOLE, BitOr::bitor);
    let keeping_whole = |operands: &[Expr]| Exactness { fractional: of_any(operands).fractional, ..COMPUTED };
    match expr {
        Expr::Number(number) if number.is_nan() || number.fract() == 0.0 => WHOLE,
        Expr::Integer(_) => WIDE,
        Expr::Get(place) => program.usage(place).exactness,
        Expr::Choose(three) => of_any(&three[1..]),
        Expr::Let(_, pair, _) => of_any(&pair[1..]),
        Expr::Inline(Inline::Min | Inline::Max, all, _) => of_any(all),
        Expr::Arithmetic(Operator::Add | Operator::Subtract | Operator::Multiply, pair, _) => keeping_whole(&pair[..]),
        Expr::Inline(Inline::Sum | Inline::Abs | Inline::Mod(..), all, _) => keeping_whole(all),
        Expr::Inline(Inline::Rounding(_) | Inline::Length(_), ..) | Expr::Position(_) => COMPUTED_WHOLE,
        Expr::Compare(..) | Expr::IsMissing(_) | Expr::Not(_) | Expr::All(_) | Expr::Any(_) => COMPUTED_WHOLE,
        _ => COMPUTED,
    }
}

/// What holds values: a variable, or all elements of an array.
#[derive(Clone, Copy)]
enum Holder {
    Variable(VariableId),
    Array(ArrayId),
}

impl Holder {
    fn of(place: &Place) -> Self {
        match place {
            Place::Variable(variable) => Self::Variable(*variable),
            Place::Element(element) => Self::Array(element.array),
        }
    }

    fn exactness(self, program: &mut Program) -> &mut Exactness {
        match self {
            Self::Variable(variable) => &mut program.variables[variable].usage.exactness,
            Self::Array(array) => &mut program.arrays[array].usage.exactness,
        }
    }
}

/// Spreads exactness along assignments until nothing changes.
pub fn propagate(program: &mut Program) {
    let of_constant = |constant: &Constant| match constant {
        Constant::Integer(_) => WIDE,
        Constant::Number(number) | Constant::Moment(number, _) => {
            Exactness { fractional: number.fract() != 0.0, ..WHOLE }
        }
        Constant::Missing(_) | Constant::Text(_) => WHOLE,
    };
    for variable in program.variables.values_mut() {
        let from_column = match variable.column.as_ref().map(|(_, column)| value_type(&column.data_type)) {
            _ if is_integer_column(variable) => Exactness { from_integers: true, ..WIDE },
            Some(own) if own.is_integer() || *own == DataType::Date32 => COMPUTED_WHOLE,
            Some(_) => COMPUTED,
            None => WHOLE,
        };
        variable.usage.exactness = variable.initial.iter().map(of_constant).fold(from_column, BitOr::bitor);
    }
    for array in program.arrays.values_mut() {
        array.usage.exactness =
            array.initial.iter().map(|(_, constant)| of_constant(constant)).fold(WHOLE, BitOr::bitor);
    }
    let assignments: Vec<(Holder, Expr)> =
        program.assignments().iter().map(|(place, value)| (Holder::of(place), (*value).clone())).collect();
    loop {
        let mut changed = false;
        let mut add = |program: &mut Program, holder: Holder, more: Exactness| {
            let exactness = holder.exactness(program);
            changed |= *exactness | more != *exactness;
            *exactness = *exactness | more;
        };
        // Both ways, so that a chain of copies settles in one round whichever way it runs.
        for (holder, value) in assignments.iter().chain(assignments.iter().rev()) {
            let more = exactness_of(program, value);
            add(program, *holder, more);
        }
        indirect_flows(program).into_iter().for_each(|(holder, more)| add(program, holder, more));
        if !changed {
            return;
        }
    }
}

/// What arrays and calls may add to what they assign.
fn indirect_flows(program: &Program) -> Vec<(Holder, Exactness)> {
    let mut flows = Vec::new();
    for (id, array) in program.arrays.iter().filter(|(_, array)| array.usage.read || array.usage.assigned) {
        // Elements that are reached by address must be stored alike.
        let shared = if array.usage.assigned {
            array.usage.exactness
        } else {
            Exactness { wide: array.usage.exactness.wide, ..WHOLE }
        };
        for &variable in &array.variables {
            flows.push((Holder::Array(id), program.variables[variable].usage.exactness));
            flows.push((Holder::Variable(variable), shared));
        }
    }
    program.walk(&mut |expr| {
        let Expr::Call(call) = expr else { return };
        let of_operand = |operand: &Operand| match operand {
            Operand::Value(expr) | Operand::Padded(expr) => exactness_of(program, expr),
            Operand::Target { place, .. } => program.usage(place).exactness,
            Operand::Array { array, .. } => program.arrays[*array].usage.exactness,
            Operand::Omitted => WHOLE,
        };
        let given = match call.callee.assigns() {
            Assigns::Computed => COMPUTED,
            Assigns::Stored => Exactness { fractional: true, ..WIDE },
            Assigns::Exchanged | Assigns::Overwritten => call.operands.iter().map(of_operand).fold(WHOLE, BitOr::bitor),
        };
        flows.extend(call.operands.iter().filter_map(|operand| match operand {
            Operand::Target { place, .. } => Some((Holder::of(place), given)),
            Operand::Array { array, assigns: true, .. } => Some((Holder::Array(*array), given)),
            _ => None,
        }));
    });
    flows
}
