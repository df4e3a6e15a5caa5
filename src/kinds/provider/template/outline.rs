//! What a template prints, as far as that is known without running it.

use super::{
    Line,
    tree::{Command, Node, Operand, Template},
};

/// Stands for a printed value. YAML reads it as a plain string, though the real value may be of
/// any type.
pub const PLACEHOLDER: &str = "__value__";

#[derive(Debug, PartialEq, Eq)]
pub enum Outline {
    /// No action prints or branches, so this is the output whatever the parameters are.
    Exact(Sketch),
    /// The output if every block takes its first arm (a loop, once) and, where that differs, if
    /// every block takes its `else`. Real parameters may produce neither.
    Approximate(Vec<Sketch>),
    /// Actions print whole lines or call other templates, so a sketch would mislead.
    Unknown,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Sketch {
    pub text: String,
    /// For each line of `text`, the template line on which it starts.
    origins: Vec<Line>,
}

impl Sketch {
    /// The template line that produced `line` of the text. Past the end it is the last one,
    /// since that is where parsers place an error about missing input.
    pub fn template_line(&self, line: usize) -> Line {
        let origin = self.origins.get(line.saturating_sub(1));
        origin.or(self.origins.last()).copied().unwrap_or(1)
    }

    fn push(&mut self, text: &str, first_line: Line) {
        for (piece, line) in text.split_inclusive('\n').zip(first_line..=Line::MAX) {
            if self.text.is_empty() || self.text.ends_with('\n') {
                self.origins.push(line);
            }
            self.text.push_str(piece);
        }
    }
}

impl Template<'_> {
    pub fn outline(&self) -> Outline {
        let is_static = |node: &Node| matches!(node, Node::Text { .. } | Node::Bind(_));
        let Some(first) = self.sketch(Take::FirstArm) else {
            return Outline::Unknown;
        };
        // Go replaces a blank template with a definition of the same name.
        if self.has_definitions && first.text.trim().is_empty() {
            return Outline::Unknown;
        }
        if self.body.iter().all(is_static) {
            return Outline::Exact(first);
        }
        let Some(second) = self.sketch(Take::Else) else {
            return Outline::Unknown;
        };
        let mut sketches = vec![first, second];
        sketches.dedup_by(|a, b| a.text == b.text);
        let prints_whole_line = |sketch: &Sketch| sketch.text.lines().any(|line| line.trim() == PLACEHOLDER);
        if sketches.iter().any(prints_whole_line) { Outline::Unknown } else { Outline::Approximate(sketches) }
    }

    fn sketch(&self, take: Take) -> Option<Sketch> {
        let mut sketch = Sketch::default();
        draw(&self.body, take, &mut sketch)?;
        Some(sketch)
    }
}

#[derive(Clone, Copy)]
enum Take {
    FirstArm,
    Else,
}

/// Appends `body` to `sketch`, or gives up at output that has a structure of its own.
fn draw(body: &[Node], take: Take, sketch: &mut Sketch) -> Option<()> {
    for node in body {
        match node {
            Node::Text { text, line } => sketch.push(text, *line),
            Node::Bind(_) => {}
            Node::Call(_) => return None,
            Node::Print { value, .. } if value.iter().any(indents) => return None,
            Node::Print { line, .. } => sketch.push(PLACEHOLDER, *line),
            Node::Block(block) => draw(&block.body, take, sketch)?,
            Node::Control { arms, otherwise, .. } => match take {
                Take::FirstArm => draw(&arms.first()?.body, take, sketch)?,
                Take::Else => draw(otherwise, take, sketch)?,
            },
        }
    }
    Some(())
}

fn indents(command: &Command) -> bool {
    matches!(command.first(), Some(Operand::Function("indent" | "nindent")))
}
