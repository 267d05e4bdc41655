# From a folder of text files to the hundred commonest bigrams. Argument: FOLDER.
suppressMessages(library(quanteda))
quanteda_options(threads = parallel::detectCores())
files <- list.files(commandArgs(trailingOnly = TRUE)[1], full.names = TRUE)
texts <- vapply(files, function(file) readChar(file, file.size(file), useBytes = TRUE), "")
Encoding(texts) <- "UTF-8"
words <- tokens_tolower(tokens(corpus(texts), remove_punct = TRUE))
bigrams <- dfm(tokens_ngrams(words, n = 2, concatenator = " "), tolower = FALSE)
write.csv(topfeatures(bigrams, 100))
