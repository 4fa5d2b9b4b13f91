# An offset into the input has 32 bits.
s/offsets.${name} += along \* axes\[a\].${name};/offsets.${name} += ${name == "x" and "(u32)" or ""}(along * axes[a].${name});/
