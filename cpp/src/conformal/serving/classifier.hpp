// Classifiers and their records, apart from the files that hold them.
#pragma once

#include "conformal/serving/objects.hpp"
#include "leaveout/conformal/classifier_archive.hpp"

namespace leaveout::conformal::serving {

LoadedClassifier open_classifier(const Record& record, const Execution& execution);
Record make_classifier(const Classifier& classifier, const ClassifierNames& names);

// The stratum of each scored row.
std::vector<Index> scored_strata(const Classifier& classifier);

}  // namespace leaveout::conformal::serving
