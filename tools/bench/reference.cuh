// The reference that every result is checked against.
#pragma once

#include "tools/bench/data.cuh"

// What is known of some of one result's elements.
struct Expected {
    Complex value;     // the total of the operator's terms, or the extreme element
    double magnitude;  // the size that an error is measured against
    uint64_t bits;     // the total in integers, or the extreme's index
    int64_t count = 0; // of the elements; segments and keys leave it at 0
};

// Where one call put its results, and the slice of the input that it read.
struct Answer {
    void *results;
    int slice;
    bool first_only = false; // a peer has put its second result elsewhere
};

class Reference
{
  public:
    Reference(const Problem &problem, const char *input, size_t slice_bytes, int slices, Data data,
              cudaStream_t stream);

    // Poisons the answers, runs `work`, waits, and throws unless it made every one right.
    void verify(const std::vector<Answer> &answers, const std::function<void()> &work) const;

  private:
    Problem problem_;
    cudaStream_t stream_;
    std::vector<std::shared_ptr<Expected>> expected_; // for each output
};
