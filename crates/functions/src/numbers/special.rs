//! The Airy and trigamma functions.

use std::f64::consts::{FRAC_PI_4, PI};

use libm::{cos, exp, sin};
use maser_missing::MISSING;

use super::finite;
use crate::Function;

pub(crate) static FUNCTIONS: &[Function] = &[
    Function::unary("airy", |x| finite(airy(x).0)),
    Function::unary("dairy", |x| finite(airy(x).1)),
    Function::unary("trigamma", |x| finite(trigamma(x))),
];

/// From here on, the asymptotic series of both functions are exact to the last digit.
const FAR: f64 = 12.0;
/// Ai and its derivative at 0.
const AIRY_AT_ZERO: (f64, f64) = (0.355_028_053_887_817_2, -0.258_819_403_792_806_8);
const SERIES_TERMS: u32 = 24;
const STEPS: u32 = 48;

/// Ai and its derivative.
fn airy(x: f64) -> (f64, f64) {
    match x {
        // Errors shrink towards 0 on this side, and would grow away from it.
        _ if x > 0.0 && x < FAR => follow(FAR, far_airy(FAR), x),
        _ if x <= 0.0 && x > -FAR => follow(0.0, AIRY_AT_ZERO, x),
        _ => far_airy(x),
    }
}

/// Carries a solution of y'' = xy from one point to another by Taylor series.
fn follow(from: f64, start: (f64, f64), to: f64) -> (f64, f64) {
    let step = (to - from) / f64::from(STEPS);
    (0..STEPS).fold(start, |(value, slope), done| {
        let x = from + step * f64::from(done);
        let (mut last_three, mut sums, mut power) = ([0.0, value, slope], (value + slope * step, slope), step);
        for order in (2..SERIES_TERMS).map(f64::from) {
            let coefficient = (x * last_three[1] + last_three[0]) / (order * (order - 1.0));
            sums = (sums.0 + coefficient * power * step, sums.1 + order * coefficient * power);
            (last_three, power) = ([last_three[1], last_three[2], coefficient], power * step);
        }
        sums
    })
}

fn far_airy(x: f64) -> (f64, f64) {
    let (zeta, root) = (2.0 / 3.0 * x.abs() * x.abs().sqrt(), x.abs().sqrt().sqrt());
    // The terms of both series, summed by their number modulo 4, which decides their sign.
    let (mut values, mut slopes, mut term) = ([1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], 1.0);
    for number in 1..SERIES_TERMS {
        let k = f64::from(number);
        term *= (6.0 * k - 5.0) * (6.0 * k - 1.0) / (72.0 * k * zeta);
        values[number as usize % 4] += term;
        slopes[number as usize % 4] += term * (6.0 * k + 1.0) / (1.0 - 6.0 * k);
    }
    let ([a, b, c, d], [e, f, g, h]) = (values, slopes);
    if x > 0.0 {
        let scale = exp(-zeta) / (2.0 * PI.sqrt());
        return (scale / root * (a - b + c - d), -scale * root * (e - f + g - h));
    }
    let (cosine, sine) = (cos(zeta - FRAC_PI_4), sin(zeta - FRAC_PI_4));
    ((cosine * (a - c) + sine * (b - d)) / (PI.sqrt() * root), (sine * (e - g) - cosine * (f - h)) * root / PI.sqrt())
}

fn trigamma(x: f64) -> f64 {
    if x <= 0.0 {
        let reflected = PI / sin(PI * x.fract());
        return if x.fract() == 0.0 { MISSING } else { reflected * reflected - trigamma(1.0 - x) };
    }
    let shifts = (2.0 * FAR - x).ceil().max(0.0);
    let near: f64 = (0..shifts as u32).map(|shift| x + f64::from(shift)).map(|x| 1.0 / (x * x)).sum();
    let inverse = 1.0 / (x + shifts);
    let bernoulli = [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0];
    let tail = bernoulli.iter().rfold(0.0, |sum, number| (sum + number) * inverse * inverse);
    near + inverse * (1.0 + inverse / 2.0 + tail)
}
