//! Constant matrices.

use maser_missing::MISSING;

use crate::parse::MAX_INITIAL_VALUES;
use crate::parse::cursor::Cursor;
use crate::tree::expression::Constant;
use crate::tree::iml::{Cells, Literal};
use crate::{Error, ErrorKind, Result, Span, Token};

enum Cell {
    Number(f64),
    Text(String),
}

impl From<Constant> for Cell {
    fn from(constant: Constant) -> Self {
        match constant {
            Constant::Number(number) | Constant::Moment(number, _) => Self::Number(number),
            Constant::Integer(integer) => Self::Number(integer as f64),
            Constant::Missing(tag) => Self::Number(maser_missing::with_tag(tag).unwrap_or(MISSING)),
            Constant::Text(text) => Self::Text(text),
        }
    }
}

/// The most bytes that the repeated strings of one literal may have.
const MAX_REPEATED_BYTES: usize = 16 << 20;

impl Cursor<'_> {
    /// A number, a string or a matrix in braces, if one is next.
    pub(super) fn matrix_literal(&mut self) -> Result<Option<Literal>> {
        let start = self.span();
        if self.eat_symbol('{') {
            return self.braced(start).map(Some);
        }
        Ok(self.constant()?.map(|constant| match constant.into() {
            Cell::Number(number) => Literal { rows: 1, cells: Cells::Numbers(vec![number]) },
            Cell::Text(text) => Literal { rows: 1, cells: Cells::Texts(vec![text]) },
        }))
    }

    fn braced(&mut self, start: &Span) -> Result<Literal> {
        let (mut numbers, mut texts, mut repeated_bytes) = (Vec::new(), Vec::new(), 0);
        let (mut rows, mut columns) = (0, 0);
        while !self.eat_symbol('}') {
            let row_start = self.span();
            while !self.eat_symbol(',') && !self.at_symbol('}') {
                let count = self.repetitions()?;
                match self.cell()? {
                    Cell::Number(number) => numbers.extend(std::iter::repeat_n(number, count)),
                    Cell::Text(text) => {
                        repeated_bytes += text.len() * (count - 1);
                        if repeated_bytes <= MAX_REPEATED_BYTES {
                            texts.extend(std::iter::repeat_n(text, count));
                        }
                    }
                }
                if numbers.len() + texts.len() > MAX_INITIAL_VALUES || repeated_bytes > MAX_REPEATED_BYTES {
                    let message = format!("a matrix in braces is limited to {MAX_INITIAL_VALUES} values and 16 MiB");
                    return Err(
                        Error::new(ErrorKind::Limit, start, message).with_help("J and REPEAT build larger ones")
                    );
                }
            }
            let length = numbers.len() + texts.len() - rows * columns;
            if length == 0 || (rows > 0 && length != columns) {
                let message = format!("each row needs {} value(s), and this one has {length}", columns.max(1));
                return Err(Error::invalid(&self.since(row_start), message));
            }
            (rows, columns) = (rows + 1, length);
        }
        match (numbers.is_empty(), texts.is_empty()) {
            (_, true) => Ok(Literal { rows, cells: Cells::Numbers(numbers) }),
            (true, false) => Ok(Literal { rows, cells: Cells::Texts(texts) }),
            (false, false) => Err(Error::invalid(&self.since(start), "a matrix cannot hold both numbers and text")
                .with_help("a name in braces is text; || and // join the values of variables")),
        }
    }

    /// How often the next value stands, which `[3]` sets.
    fn repetitions(&mut self) -> Result<usize> {
        if !self.eat_symbol('[') {
            return Ok(1);
        }
        let count = self.whole_number(1..=MAX_INITIAL_VALUES, "a count")?;
        self.expect_symbol(']').map(|()| count)
    }

    fn cell(&mut self) -> Result<Cell> {
        if let Some(name) = self.next_if(Token::is_name) {
            return Ok(Cell::Text(name.text.to_uppercase()));
        }
        let is_negative = self.eat_symbol('-');
        let is_signed = is_negative || self.eat_symbol('+');
        let position = self.position();
        match self.constant()?.map(Cell::from) {
            Some(Cell::Number(number)) if is_negative => Ok(Cell::Number(0.0 - number)),
            Some(cell @ Cell::Number(_)) => Ok(cell),
            Some(text) if !is_signed => Ok(text),
            _ => {
                self.rewind(position);
                Err(self.expected("a constant or `}`").with_help("braces hold only constants; || and // join values"))
            }
        }
    }
}
