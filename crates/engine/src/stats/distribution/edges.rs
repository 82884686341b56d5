//! Where bins begin and end.

use serde::{Deserialize, Serialize};

/// The widths that read well, in tenths of a power of ten: the best few, and all.
const ROUNDEST: [i32; 4] = [10, 20, 25, 50];
const ROUND: [i32; 10] = [10, 12, 15, 20, 25, 30, 40, 50, 60, 80];

/// The ascending edges of some bins. A bin has its lower edge, and the last has both.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edges {
    edges: Vec<f64>,
    /// Bins for each unit of value, if they were equally wide.
    scale: f64,
}

impl Edges {
    /// Equal neighbours count once, and a single value makes one bin of no width.
    pub fn new(mut edges: Vec<f64>) -> Self {
        edges.dedup();
        if let [only] = edges[..] {
            edges.push(only);
        }
        Self::strictly(edges)
    }

    /// The edges as they are, of which there are at least two.
    pub fn strictly(edges: Vec<f64>) -> Self {
        Self { scale: (edges.len() - 1) as f64 / (edges[edges.len() - 1] - edges[0]), edges }
    }

    /// `bins` equal bins from `low` to `high`.
    pub fn even(low: f64, high: f64, bins: usize) -> Self {
        Self::new(evenly(low, high, bins))
    }

    pub fn bins(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn of_bin(&self, bin: usize) -> (f64, f64) {
        (self.edges[bin], self.edges[bin + 1])
    }

    /// The bin of a value, unless that is missing or outside them all. The edges decide, and not any arithmetic.
    #[inline]
    pub fn find(&self, value: f64) -> Option<usize> {
        let (edges, bins) = (&self.edges, self.bins());
        let guess = (((value - edges[0]) * self.scale) as usize).min(bins - 1);
        if edges[guess] <= value && value < edges[guess + 1] {
            return Some(guess);
        }
        (edges[0] <= value && value <= edges[bins]).then(|| edges[1..bins].partition_point(|&edge| edge <= value))
    }
}

/// `low`, `high`, and the values that cut the way between them into equal steps.
pub fn evenly(low: f64, high: f64, steps: usize) -> Vec<f64> {
    let (count, size) = (steps as f64, low.abs().max(high.abs()));
    let twelve_digits = libm::pow(10.0, (11.0 - libm::log10(size).floor()).max(0.0));
    let between = |step: usize| {
        let value = low / count * (count - step as f64) + high / count * step as f64;
        // A third of the way from 0.1 to 0.4 is 0.2, and not the double next to it.
        let short = (value * twelve_digits).round() / twelve_digits;
        if (short - value).abs() <= 4.0 * f64::EPSILON * size { short } else { value }
    };
    let mut values = vec![low];
    (1..steps).for_each(|step| values.push(between(step).clamp(values[step - 1], high)));
    values.push(high);
    values
}

/// A stretch that bins must cover. They may pass an end that is not fixed.
#[derive(Clone, Copy)]
pub struct Cover {
    pub low: f64,
    pub high: f64,
    pub low_is_fixed: bool,
    pub high_is_fixed: bool,
}

impl Cover {
    /// Exactly `bins` bins, as narrow as a round width allows.
    pub fn with_bins(self, bins: usize) -> Edges {
        let fits = |width: Width| [width, width.unit()].into_iter().find_map(|grain| self.lay(width, grain, bins));
        let found = Width::rising(self.share(bins), &ROUND).find_map(fits);
        found.unwrap_or_else(|| Edges::even(self.low, self.high, bins))
    }

    /// About `bins` bins or fewer, of the roundest widths. Among whole numbers each bin can hold equally many.
    pub fn with_about(mut self, bins: usize, is_whole: bool) -> Edges {
        let least = if is_whole { self.share(bins).max(1.0) } else { self.share(bins) };
        if is_whole && !self.high_is_fixed {
            self.high += 1.0;
        }
        let fits = |width: Width| {
            // The slack keeps rounding from adding a bin. Where that one is needed, it is tried next.
            let fewest = ((self.high / width.times(1.0) - self.low / width.times(1.0) - 1e-9).ceil() as usize).max(1);
            (fewest..=fewest.min(2 * bins) + 1).find_map(|bins| self.lay(width, width, bins))
        };
        let mut widths = Width::rising(least, &ROUNDEST).filter(|width| !is_whole || width.times(1.0).fract() == 0.0);
        widths.find_map(fits).unwrap_or_else(|| Edges::even(self.low, self.high, bins))
    }

    /// The width of one of so many equal bins, or 1 if there is nothing to divide.
    fn share(self, bins: usize) -> f64 {
        if self.low == self.high { 1.0 } else { self.high / bins as f64 - self.low / bins as f64 }
    }

    /// Bins of this width that start at a multiple of `grain` or at a fixed end, if they are enough.
    fn lay(self, width: Width, grain: Width, bins: usize) -> Option<Edges> {
        let (tenths, span) = (f64::from(width.tenths), f64::from(width.tenths) * bins as f64);
        let edges = match (self.low_is_fixed, self.high_is_fixed) {
            (true, true) => return Some(Edges::even(self.low, self.high, bins)),
            (true, false) => width.steps_from(self.low, 0.0, bins),
            (false, true) => width.steps_from(self.high, span, bins),
            (false, false) => {
                let near = (self.low / grain.times(1.0)).round();
                let first = (near - f64::from(grain.times(near) > self.low)) * f64::from(grain.tenths);
                (0..=bins).map(|bin| width.scaled(first + bin as f64 * tenths)).collect()
            }
        };
        let covers = edges[0] <= self.low && self.high <= edges[bins];
        (covers && edges.iter().all(|edge| edge.is_finite()) && edges.is_sorted_by(|a, b| a < b))
            .then(|| Edges::strictly(edges))
    }
}

/// A round number: `tenths` tenths of ten to the `power`.
#[derive(Clone, Copy)]
struct Width {
    tenths: i32,
    power: i32,
}

impl Width {
    /// The widths from about `least` up to some hundred times that.
    fn rising(least: f64, choices: &'static [i32]) -> impl Iterator<Item = Self> {
        let first = libm::log10(least).floor().clamp(-400.0, 400.0) as i32;
        let all = (first..first + 3).flat_map(move |power| choices.iter().map(move |&tenths| Self { tenths, power }));
        all.filter(move |width| width.times(1.0) >= least * (1.0 - 1e-9))
    }

    fn unit(self) -> Self {
        Self { tenths: 10, ..self }
    }

    fn times(self, count: f64) -> f64 {
        self.scaled(count * f64::from(self.tenths))
    }

    /// The double that is nearest to so many tenths of the power of ten, so that an edge of 0.3 has the value 0.3.
    fn scaled(self, tenths: f64) -> f64 {
        format!("{tenths}e{}", self.power - 1).parse().unwrap_or(f64::NAN)
    }

    /// The edges of `bins` bins that start so many tenths `before` a fixed edge.
    fn steps_from(self, fixed: f64, before: f64, bins: usize) -> Vec<f64> {
        let at = (fixed / self.scaled(1.0)).round();
        let edge = |bin: usize| {
            let offset = bin as f64 * f64::from(self.tenths) - before;
            if self.scaled(at) == fixed { self.scaled(at + offset) } else { fixed + self.scaled(offset) }
        };
        (0..=bins).map(edge).collect()
    }
}
