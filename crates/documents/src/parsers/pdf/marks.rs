//! Collects what a page draws: its letters, and the straight lines that may be a table's.

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, TransformExt,
    font::{self, GlyphRun},
    hayro_cmap::{BfString, WritingMode},
    hayro_syntax::page::Page,
    interpret_page,
    kurbo::{Affine, BezPath, PathEl, PathSeg, Point, Rect, Shape, Vec2},
};
use unicode_normalization::UnicodeNormalization;

/// Glyphs are measured in thousandths of their font's size.
const EM: f64 = 1_000.0;
/// In points: a filled shape that is thinner than this is a line.
const THIN: f64 = 2.5;
const UNKNOWN: &str = "\u{fffd}";

/// Positions are in points from the page's top left corner.
pub struct Glyph {
    pub text: String,
    pub origin: Point,
    /// The way that its line runs, of length 1.
    pub direction: Vec2,
    pub width: f64,
    pub size: f64,
}

impl Glyph {
    pub fn is_space(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn is_unknown(&self) -> bool {
        self.text == UNKNOWN
    }

    pub fn is_upright(&self) -> bool {
        self.direction.x > 0.99
    }

    pub fn center(&self) -> Point {
        let up = Vec2::new(self.direction.y, -self.direction.x);
        self.origin + self.direction * self.width / 2.0 + up * self.size * 0.3
    }
}

#[derive(Default)]
pub struct Marks {
    /// In the order in which they are drawn, which is nearly always the order of reading.
    pub glyphs: Vec<Glyph>,
    /// Level or upright lines, as rectangles with no height or no width.
    pub rules: Vec<Rect>,
    pub has_drawing: bool,
    image_area: f64,
    page_area: f64,
}

impl Marks {
    pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Self {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let transform = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(
            transform,
            bounds,
            cache,
            page.xref(),
            InterpreterSettings::default(),
        );
        let mut marks = Self {
            page_area: bounds.area(),
            ..Self::default()
        };
        interpret_page(page, &mut context, &mut marks);
        marks.turn_upright();
        marks
    }

    pub fn is_mostly_image(&self) -> bool {
        self.image_area > self.page_area / 2.0
    }

    /// A wide table is often set sideways.
    fn turn_upright(&mut self) {
        for way in [1.0, -1.0] {
            let sideways = self
                .glyphs
                .iter()
                .filter(|glyph| glyph.direction.y * way > 0.99);
            if sideways.count() * 2 > self.glyphs.len() {
                let turn = Affine::new([0.0, -way, way, 0.0, 0.0, 0.0]);
                for glyph in &mut self.glyphs {
                    glyph.origin = turn * glyph.origin;
                    glyph.direction = (turn * glyph.direction.to_point()).to_vec2();
                }
                self.rules
                    .iter_mut()
                    .for_each(|rule| *rule = turn.transform_rect_bbox(*rule));
            }
        }
    }

    fn add_rule(&mut self, bounds: Rect) {
        let center = bounds.center();
        match (bounds.width() < THIN, bounds.height() < THIN) {
            (true, false) => self
                .rules
                .push(Rect::new(center.x, bounds.y0, center.x, bounds.y1)),
            (false, true) => self
                .rules
                .push(Rect::new(bounds.x0, center.y, bounds.x1, center.y)),
            _ => {}
        }
    }
}

impl<'a> Device<'a> for Marks {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let origin = transform * Point::ZERO;
            let across = transform * Point::new(EM, 0.0) - origin;
            let up = transform * Point::new(0.0, EM) - origin;
            let advance = match &**glyph {
                font::Glyph::Outline(outline) => outline.advance_width(),
                font::Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let width = across.length() * advance.map_or(0.5, |advance| f64::from(advance) / EM);
            let (direction, width) = if is_vertical {
                (-up, up.length())
            } else {
                (across, width)
            };
            let glyph = Glyph {
                text: plain(glyph.as_unicode()),
                origin,
                direction: direction.normalize(),
                width,
                size: up.length(),
            };
            if glyph.origin.is_finite() && glyph.direction.is_finite() && glyph.size > 0.0 {
                self.glyphs.push(glyph);
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let path = props.transform * path;
        self.has_drawing |= path
            .segments()
            .any(|segment| !matches!(segment, PathSeg::Line(_)));
        if matches!(mode, DrawMode::Fill(_)) {
            let shapes = path
                .elements()
                .chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
            shapes.for_each(|shape| self.add_rule(shape.bounding_box()));
        } else {
            path.segments()
                .for_each(|segment| self.add_rule(segment.bounding_box()));
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.has_drawing = true;
        self.image_area += props.transform.determinant().abs()
            * f64::from(image.width())
            * f64::from(image.height());
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}

/// The letters that a person would type to search for a glyph.
fn plain(text: Option<BfString>) -> String {
    match text {
        Some(BfString::Char('\0')) | None => UNKNOWN.to_owned(),
        Some(BfString::Char(c)) => plain_letter(c),
        Some(BfString::String(text)) => text.chars().map(plain_letter).collect(),
    }
}

fn plain_letter(c: char) -> String {
    match c {
        // Ligatures, and the radicals that fonts give for Chinese characters of the same shape.
        '\u{fb00}'..='\u{fb06}' | '\u{2f00}'..='\u{2fd5}' | '\u{f900}'..='\u{faff}' => {
            c.nfkc().collect()
        }
        _ => c.to_string(),
    }
}
