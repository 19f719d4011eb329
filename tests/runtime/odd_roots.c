static const long *kept;

void keep(const long *value) { kept = value; }

long kept_value(void) { return *kept; }
