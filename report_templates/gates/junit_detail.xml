{{?demand}}{{demand}}&#10;{{/demand}}{{^cases}}{{message}}{{/cases}}{{#cases}}{{message}}&#10;{{/cases}}{{?cases_left_out}}And {{cases_left_out}} more.{{/cases_left_out}}
