//! Running a window as several stretches at once, each of which starts afresh as a task may.

use arrow::util::bit_iterator::BitIndexIterator;
use cranelift_codegen::entity::EntityRef;
use fearless_simd::{Level, dispatch};

use super::machine::Machine;
use crate::Result;
use crate::codegen::{MOST_STRETCHES, StepLevels, record};
use crate::frame::writing;
use crate::read::Window;

/// How far back the start of a BY group is looked for.
const LONGEST_GROUP: usize = 1 << 13;

/// At most what it takes beside the logs to find the written rows, and to have the levels by step.
const SCRATCH_BYTES_PER_ROW: usize = 32;

/// Rows that are all run for the same number of steps. A stretch that is shorter than that runs on into the next,
/// whose rows it gives the same values.
struct Stretches {
    /// The first row of each, and then the row after the last.
    bounds: Vec<usize>,
    steps: usize,
}

impl Stretches {
    /// So many that cover a window up to the last cut before its end, unless the cuts are too few to make them even.
    fn of(window: &Window, count: usize, cut_level: Option<u8>) -> Option<Self> {
        let cut_up_to = |row: usize| {
            let is_cut = |&row: &usize| cut_level.is_none_or(|level| window.levels[row] <= level);
            (0..=row).rev().take(LONGEST_GROUP).find(is_cut)
        };
        let end = cut_up_to(window.batch.rows - 1)?;
        let mut bounds: Vec<usize> = (0..=count).map(|share| cut_up_to(share * end / count)).collect::<Option<_>>()?;
        let longest = bounds.windows(2).map(|pair| pair[1] - pair[0]).max()?;
        let last_start = cut_up_to(end - longest)?;
        bounds[..count].iter_mut().for_each(|start| *start = last_start.min(*start));
        let steps = end - last_start;
        (steps > 0 && steps * count <= 2 * end).then_some(Self { bounds, steps })
    }

    /// The window's BY levels by step. That takes far less time here than a byte at a time in the compiled loop.
    fn levels_by_step(&self, levels: &[u8]) -> Vec<StepLevels> {
        let (starts, count) = (&self.bounds[..self.bounds.len() - 1], self.steps + 1);
        let own: [&[u8]; MOST_STRETCHES] = std::array::from_fn(|stretch| &levels[starts[stretch % starts.len()]..]);
        let mut by_step = vec![[0; 8]; count];
        dispatch!(Level::new(), _ => {
            let own = own.map(|levels| &levels[..count]);
            for (step, all) in by_step[..count].iter_mut().enumerate() {
                *all = own.iter().rev().fold(0, |word, levels| word << 8 | u64::from(levels[step])).to_le_bytes();
            }
        });
        by_step
    }

    /// The rows that some records say are written, in ascending order, and for each the position of its record
    /// plus the number of its stretch.
    fn written_rows(&self, log: &[u64], record_words: usize) -> (Vec<u32>, Vec<usize>) {
        let heading = |words: &[u64]| (words[record::WRITERS] as u8, words[record::STEP] as u32);
        let (mut writers, steps): (Vec<u8>, Vec<u32>) = log.chunks_exact(record_words).map(heading).unzip();
        writers.resize(steps.len().next_multiple_of(8), 0);
        let (mut rows, mut positions) = (Vec::with_capacity(2 * steps.len()), Vec::with_capacity(2 * steps.len()));
        for (stretch, pair) in self.bounds.windows(2).enumerate() {
            // By way of a bitmap, since a branch for each record could not be predicted.
            let bits = writers.as_chunks().0.iter().map(|&eight| bit_of_each(eight, stretch)).collect::<Vec<u8>>();
            let own = steps.partition_point(|&step| (step as usize) < pair[1] - pair[0]);
            let first = positions.len();
            positions.extend(BitIndexIterator::new(&bits, 0, own));
            rows.extend(positions[first..].iter().map(|&record| pair[0] as u32 + steps[record]));
            positions[first..].iter_mut().for_each(|record| *record = *record * record_words + stretch);
        }
        (rows, positions)
    }
}

/// One bit of each byte, as the bits of a byte.
fn bit_of_each(bytes: [u8; 8], bit: usize) -> u8 {
    // The product's top byte gets the lowest bit of each byte.
    ((u64::from_le_bytes(bytes) >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

impl Machine<'_, '_> {
    /// Runs the first rows of a new window abreast, if the step and the rows allow it. Gives how many that were,
    /// which is never all.
    pub(super) fn run_abreast(&mut self) -> Result<usize> {
        let layout = self.executable.layout;
        let (Some(abreast), Some(window)) = (&self.executable.compiled.abreast, &self.cursors[0].current) else {
            return Ok(0);
        };
        if window.has_remainders() {
            return Ok(0);
        }
        let Some(stretches) = Stretches::of(window, abreast.stretches, abreast.cut_level) else { return Ok(0) };
        let sizes = abreast.logged.iter().map(|(_, record_words)| stretches.steps * record_words);
        // The step's own function needs no such memory.
        let bytes = 8 * sizes.clone().sum::<usize>() + SCRATCH_BYTES_PER_ROW * window.batch.rows;
        let Ok(_scratch) = self.executable.ctx.budget().reserve(bytes) else { return Ok(0) };
        let levels = if abreast.reads_levels { stretches.levels_by_step(&window.levels) } else { Vec::new() };
        self.writers.iter_mut().try_for_each(|writer| writer.make_room(&self.frame, &self.cursors))?;
        let mut logs: Vec<Vec<u64>> = sizes.map(Vec::with_capacity).collect();
        let mut ends: Vec<*mut u64> = logs.iter_mut().map(Vec::as_mut_ptr).collect();
        let Stretches { ref bounds, steps } = stretches;
        // SAFETY: the frame points at the window, and at lanes with room for all its rows. There is a start for each
        // stretch, none reaches the window's last row, each log has room for a record in each step, and the levels
        // are there if they are read.
        if !unsafe { (abreast.entry)(self.frame.address(), bounds.as_ptr(), steps, ends.as_mut_ptr(), levels.as_ptr()) }
        {
            return Ok(0);
        }
        let done = bounds[abreast.stretches];
        layout.outputs.values().for_each(|(base, _)| self.frame.set_word(base + writing::ROWS, done as u64));
        for ((&(output, record_words), log), end) in abreast.logged.iter().zip(&mut logs).zip(ends) {
            // SAFETY: the function has written every word of the records up to that address.
            unsafe { log.set_len(end.offset_from_unsigned(log.as_ptr())) };
            let (rows, positions) = stretches.written_rows(log, record_words);
            let log = &log[..];
            self.writers[output.index()].fill(&self.frame, &rows, |number| {
                positions.iter().map(move |position| log[position + record::value(number, abreast.stretches)])
            });
        }
        Ok(done)
    }
}
