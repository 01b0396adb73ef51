// Answers, by the solver, the small questions that the encoder has while it runs a shader.
#pragma once

#include "smt/encode/encoding.h"
#include "smt/refine/context.h"

namespace lockstep::smt {

// `context` must outlive the subject's next encodings.
void answer_questions(ProofContext& context, Subject& subject);

}  // namespace lockstep::smt
